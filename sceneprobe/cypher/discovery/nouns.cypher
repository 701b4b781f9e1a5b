// The distinct names of the entities in the $images (ids), all of which have $low <= salt < $high.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.salt >= $low AND i.salt < $high AND e.salt >= $low AND e.salt < $high AND i.id IN $images
RETURN DISTINCT e.name AS name
