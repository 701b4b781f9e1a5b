// Sets the $status of the imported entities with these $ids. $images are their images' ids, by which they are found.
// Round 0 marks a row as changed since its import.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.id IN $images AND e.id IN $ids
SET e.status = $status, e.round = 0
