// The attributes of one data set (ids $first to $last), for the images with a salt from $low up to $high.
MATCH (a:Entity)-[r:ATTRIBUTE]->(c:Concept)
WHERE a.salt >= $low AND a.salt < $high AND a.id >= $first AND a.id <= $last
RETURN a.id AS subject, c.name AS object,
       r.id AS id, r.predicate AS predicate, r.category AS category, r.spatial AS spatial, r.form AS form,
       r.level AS level, r.combination AS combination, r.origin AS origin, r.status AS status, r.source AS source,
       r.confidence AS confidence, r.round AS round, r.question AS question
