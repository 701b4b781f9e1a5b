// The attributes of the $images (ids), whose salts run from $low to $high, with what their keys are made of.
UNWIND $images AS image
MATCH (:Image {id: image})-[:DEPICTS]->(a:Entity)-[r:ATTRIBUTE]->(c:Concept)
WHERE a.salt >= $low AND a.salt <= $high
RETURN r.id AS id, a.key AS subject, r.predicate AS predicate, c.name AS object
