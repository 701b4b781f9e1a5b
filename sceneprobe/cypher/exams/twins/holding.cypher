// Every image with one of the $nouns.
MATCH (i:Image)-[p:SCENE]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high AND c.name IN $nouns AND p.status <> 'pending'
RETURN DISTINCT '' AS question, '' AS answer, i.id AS image, i.salt AS salt
