// The relations of the $images (ids), whatever their status.
// $low and $high are the lowest and highest salt of those images. Rows: the columns of the table "relations".
MATCH (i:Image)-[:DEPICTS]->(a:Entity)-[r:RELATION]->(b:Entity)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
  AND a.salt >= $low AND a.salt <= $high AND b.salt >= $low AND b.salt <= $high
RETURN a.id AS subject, b.id AS object,
       r.id AS id, r.predicate AS predicate, r.category AS category, r.spatial AS spatial, r.form AS form,
       r.level AS level, r.combination AS combination, r.origin AS origin, r.status AS status, r.source AS source,
       r.confidence AS confidence, r.round AS round, r.question AS question
