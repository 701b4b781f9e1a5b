// The global phrases of the $images (ids), whose salts run from $low to $high, with what their keys are made of.
UNWIND $images AS image
MATCH (i:Image {id: image})-[r:SCENE]->(c:Concept)
WHERE i.salt >= $low AND i.salt <= $high
RETURN r.id AS id, i.key AS subject, r.predicate AS predicate, c.name AS object
