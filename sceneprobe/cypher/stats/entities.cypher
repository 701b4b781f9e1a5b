// Counts the entities that people and models have added or changed since the import, by status.
MATCH (e:Entity)
WHERE e.round IS NOT NULL
RETURN e.id % 65536 < 32768 AS imported, e.status AS status, e.confidence AS confidence, count(*) AS amount
