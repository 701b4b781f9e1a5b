// Every attribute of the images with the ids $images, whatever its status.
// Rows: id, subject (an entity's id), predicate, object (a concept's name), category, and its provenance.
UNWIND $images AS image
MATCH (:Image {id: image})-[:DEPICTS]->(s:Entity)-[p:ATTRIBUTE]->(o:Concept)
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.name AS object, p.category AS category,
       p.origin AS origin, p.status AS status, p.source AS source, p.confidence AS confidence, p.round AS round,
       p.question AS question
