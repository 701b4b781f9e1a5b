// Every image with two or more boxed things.
MATCH (e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.w IS NOT NULL AND e.status = 'accepted'
WITH e.id - e.id % 65536 AS image, e.salt AS salt, count(*) AS things
WHERE things >= 2
RETURN '' AS question, '' AS answer, image, salt
