// The entities of the image with $id.
MATCH (:Image {id: $id})-[:DEPICTS]->(a:Entity)
RETURN a.id AS id, a.key AS key, a.name AS name, a.plural AS plural, a.x AS x, a.y AS y, a.w AS w, a.h AS h,
       a.origin AS origin, a.status AS status, a.source AS source, a.confidence AS confidence, a.round AS round
