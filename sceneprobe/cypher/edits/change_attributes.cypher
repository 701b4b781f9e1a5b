// Sets the $status of the imported attributes with these $ids. $images are their images' ids, by which they are found.
// Round 0 marks a row as changed since its import.
MATCH (i:Image)-[:DEPICTS]->(:Entity)-[p:ATTRIBUTE]->(:Concept)
WHERE i.id IN $images AND p.id IN $ids
SET p.status = $status, p.round = 0
