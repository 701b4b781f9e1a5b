// The entities that models proposed and people added, unless they were rejected.
// Rows: image (its key), dataset, name, waiting (true for a detected box that nobody has decided on).
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE e.round IS NOT NULL AND e.id % 65536 >= 32768 AND e.status <> 'rejected'
RETURN i.key AS image, i.dataset AS dataset, e.name AS name, (e.status = 'pending' AND e.x IS NOT NULL) AS waiting
