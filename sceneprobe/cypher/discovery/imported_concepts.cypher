// Those of the concepts $names that an import uses. Imported rows have the lower half of their image's slots.
// Rows: name.
MATCH (e:Entity)
WHERE e.name IN $names AND e.id % 65536 < 32768
RETURN DISTINCT e.name AS name
UNION
MATCH (:Entity)-[p:ATTRIBUTE]->(c:Concept)
WHERE c.name IN $names AND p.id % 65536 < 32768
RETURN DISTINCT c.name AS name
UNION
MATCH (:Image)-[p:SCENE]->(c:Concept)
WHERE c.name IN $names AND p.id % 65536 < 32768
RETURN DISTINCT c.name AS name
