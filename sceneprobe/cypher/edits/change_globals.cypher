// Sets the $status and $amount of the imported global phrases with these $ids. $images are their images' ids, by which
// they are found. Round 0 marks a row as changed since its import.
MATCH (i:Image)-[p:SCENE]->(:Concept)
WHERE i.id IN $images AND p.id IN $ids
SET p.status = $status, p.round = 0, p.amount = $amount
