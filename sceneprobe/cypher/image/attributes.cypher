// The attributes of the $images (ids), whatever their status.
// $low and $high are the lowest and highest salt of those images. Rows: the columns of the table "attributes".
MATCH (i:Image)-[:DEPICTS]->(a:Entity)-[r:ATTRIBUTE]->(c:Concept)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
  AND a.salt >= $low AND a.salt <= $high
RETURN a.id AS subject, c.name AS object,
       r.id AS id, r.predicate AS predicate, r.category AS category, r.spatial AS spatial, r.form AS form,
       r.level AS level, r.combination AS combination, r.origin AS origin, r.status AS status, r.source AS source,
       r.confidence AS confidence, r.round AS round, r.question AS question
