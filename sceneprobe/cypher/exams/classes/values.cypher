// Which of the $values the entities of those images have. Rejected ones are returned too, so that rejecting one
// changes no other pair of frames.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[p:ATTRIBUTE]->(c:Concept)
WHERE i.dataset = $dataset AND ($all = 1 OR i.id IN $images) AND c.name IN $values
  AND (p.status = 'accepted' OR (p.status = 'rejected' AND p.origin <> 'proposed'))
RETURN e.id AS id, c.name AS value
