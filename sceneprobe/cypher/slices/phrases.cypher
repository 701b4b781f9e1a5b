// What the keys of some phrases are made of. $images is a list of {id, phrases}: an image's id and its phrases' ids.
UNWIND $images AS image
WITH image.id AS id, image.phrases AS phrases
MATCH (i:Image {id: id})-[:DEPICTS]->(a:Entity)-[r:RELATION]->(b:Entity)
WHERE r.id IN phrases
RETURN a.key AS subject, r.predicate AS predicate, b.key AS object
UNION ALL
UNWIND $images AS image
WITH image.id AS id, image.phrases AS phrases
MATCH (i:Image {id: id})-[:DEPICTS]->(a:Entity)-[r:ATTRIBUTE]->(c:Concept)
WHERE r.id IN phrases
RETURN a.key AS subject, r.predicate AS predicate, c.name AS object
UNION ALL
UNWIND $images AS image
WITH image.id AS id, image.phrases AS phrases
MATCH (i:Image {id: id})-[r:SCENE]->(c:Concept)
WHERE r.id IN phrases
RETURN i.key AS subject, r.predicate AS predicate, c.name AS object
