// Every image with at least $namesakes things of one noun among the $nouns, each with a mask that has $least_area
// pixels and $least_quality, or more.
MATCH (e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.mask_area >= $least_area AND e.mask_quality >= $least_quality
  AND e.name IN $nouns AND e.status = 'accepted'
WITH e.id - e.id % 65536 AS image, e.salt AS salt, e.name AS noun, count(*) AS things
WHERE things >= $namesakes
RETURN DISTINCT '' AS question, '' AS answer, image, salt
