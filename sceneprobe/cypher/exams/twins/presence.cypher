// Any two of the $nouns are twins, as are any that people said are there or not. If $some_complete is 1, so is an
// image with nothing marked in it.
MATCH (i:Image)-[p:SCENE]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high AND p.predicate = 'contains' AND p.status <> 'pending'
  AND (c.name IN $nouns OR p.origin <> 'derived')
RETURN 'presence' AS question, CASE WHEN p.status = 'denied' THEN 'not ' ELSE '' END + c.name AS answer, i.id AS image,
       i.salt AS salt
UNION ALL
MATCH (i:Image)
WHERE $some_complete = 1 AND i.salt >= $low AND i.salt < $high
  AND NOT EXISTS { MATCH (i)-[:DEPICTS]->(e:Entity) WHERE e.salt >= $low AND e.salt < $high AND e.status = 'accepted' }
RETURN 'presence' AS question, '' AS answer, i.id AS image, i.salt AS salt
