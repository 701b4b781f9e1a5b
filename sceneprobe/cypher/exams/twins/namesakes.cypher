// Every image in which one of the $predicates holds between two things of the same noun, which is among the $nouns.
MATCH (s:Entity)-[p:RELATION]->(o:Entity)
WHERE s.salt >= $low AND s.salt < $high AND o.salt >= $low AND o.salt < $high
  AND p.predicate IN $predicates AND p.status <> 'pending' AND s.name = o.name AND s.name IN $nouns
RETURN DISTINCT '' AS question, '' AS answer, s.id - s.id % 65536 AS image, s.salt AS salt
