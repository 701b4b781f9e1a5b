// Removes every attribute that was added after the import, in the $images (ids).
MATCH (i:Image)-[:DEPICTS]->(:Entity)-[p:ATTRIBUTE]->(:Concept)
WHERE i.id IN $images AND p.id % 65536 >= 32768
DELETE p
