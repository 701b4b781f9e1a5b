// Crowded images: 20 entities or more
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WITH i, count(e) AS entities
WHERE entities >= 20
RETURN i
