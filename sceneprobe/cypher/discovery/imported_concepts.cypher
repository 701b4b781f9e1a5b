// Those of the concepts in $names that an imported entity or phrase uses, rather than only an added one.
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
