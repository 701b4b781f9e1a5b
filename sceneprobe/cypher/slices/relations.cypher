// The relations of the $images (ids), whose salts run from $low to $high, with what their keys are made of.
UNWIND $images AS image
MATCH (:Image {id: image})-[:DEPICTS]->(a:Entity)-[r:RELATION]->(b:Entity)
WHERE a.salt >= $low AND a.salt <= $high AND b.salt >= $low AND b.salt <= $high
RETURN r.id AS id, a.key AS subject, r.predicate AS predicate, b.key AS object
