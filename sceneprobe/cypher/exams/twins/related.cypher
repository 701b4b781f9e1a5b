// Every image with one of the $predicates.
MATCH (s:Entity)-[p:RELATION]->(:Entity)
WHERE s.salt >= $low AND s.salt < $high AND p.predicate IN $predicates AND p.status <> 'pending'
RETURN DISTINCT '' AS question, '' AS answer, s.id - s.id % 65536 AS image, s.salt AS salt
