// The relations of the image with $id.
MATCH (:Image {id: $id})-[:DEPICTS]->(a:Entity)-[r:RELATION]->(b:Entity)
RETURN a.id AS subject, b.id AS object,
       r.id AS id, r.predicate AS predicate, r.category AS category, r.spatial AS spatial, r.form AS form,
       r.level AS level, r.combination AS combination, r.origin AS origin, r.status AS status, r.source AS source,
       r.confidence AS confidence, r.round AS round, r.question AS question
