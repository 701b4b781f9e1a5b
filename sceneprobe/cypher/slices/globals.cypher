// Each global phrase of the $images (ids), as its id and the three parts of its key. $low and $high are the lowest and
// highest salt of those images.
MATCH (i:Image)-[r:SCENE]->(c:Concept)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
RETURN r.id AS id, i.key AS subject, r.predicate AS predicate, c.name AS object
