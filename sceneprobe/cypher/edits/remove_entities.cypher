// Removes every entity that was added after the import, in the $images (ids).
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.id IN $images AND e.id % 65536 >= 32768
DETACH DELETE e
