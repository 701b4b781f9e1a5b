// Every relation of the images with the ids $images, whatever its status.
// Rows: id, subject and object (entity ids), predicate, category, and its provenance.
UNWIND $images AS image
MATCH (:Image {id: image})-[:DEPICTS]->(s:Entity)-[p:RELATION]->(o:Entity)
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.id AS object, p.category AS category,
       p.origin AS origin, p.status AS status, p.source AS source, p.confidence AS confidence, p.round AS round,
       p.question AS question
