// Counts the entities and phrases that models proposed and people answered, by image, round, source and status.
// Rows: image (its key), round, source, status, amount.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE e.round IS NOT NULL AND e.origin IN ['proposed', 'answered']
RETURN i.key AS image, e.round AS round, e.source AS source, e.status AS status, count(*) AS amount
UNION ALL
MATCH (i:Image)-[:DEPICTS]->(:Entity)-[p:ATTRIBUTE]->(:Concept)
WHERE p.round IS NOT NULL AND p.origin IN ['proposed', 'answered']
RETURN i.key AS image, p.round AS round, p.source AS source, p.status AS status, count(*) AS amount
UNION ALL
MATCH (i:Image)-[:DEPICTS]->(:Entity)-[p:RELATION]->(:Entity)
WHERE p.round IS NOT NULL AND p.origin IN ['proposed', 'answered']
RETURN i.key AS image, p.round AS round, p.source AS source, p.status AS status, count(*) AS amount
UNION ALL
MATCH (i:Image)-[p:SCENE]->(:Concept)
WHERE p.round IS NOT NULL AND p.origin IN ['proposed', 'answered']
RETURN i.key AS image, p.round AS round, p.source AS source, p.status AS status, count(*) AS amount
