// The entities of the images that frames.cypher finds. A model's unconfirmed proposals don't count.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.dataset = $dataset AND ($all = 1 OR i.id IN $images)
  AND e.status <> 'pending' AND NOT (e.status = 'rejected' AND e.origin = 'proposed')
RETURN e.id AS id, e.name AS noun, e.x AS x, e.y AS y, e.w AS w, e.h AS h
