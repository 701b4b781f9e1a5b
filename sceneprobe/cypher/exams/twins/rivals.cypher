// Every image in which one of the $predicates holds between two boxed things, and which has another boxed thing of
// either one's noun. The $people count as one noun.
MATCH (s:Entity)-[p:RELATION]->(o:Entity)
WHERE s.salt >= $low AND s.salt < $high AND o.salt >= $low AND o.salt < $high
  AND p.predicate IN $predicates AND p.status <> 'pending' AND s.w IS NOT NULL AND o.w IS NOT NULL
MATCH (s)<-[:DEPICTS]-(i:Image)-[:DEPICTS]->(rival:Entity)
WHERE rival.id <> s.id AND rival.id <> o.id AND rival.w IS NOT NULL
  AND (rival.name = s.name OR rival.name = o.name OR (rival.name IN $people AND (s.name IN $people OR o.name IN $people)))
RETURN DISTINCT '' AS question, '' AS answer, i.id AS image, i.salt AS salt
