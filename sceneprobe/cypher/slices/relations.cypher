// Each relation of the $images (ids), as its id and the three parts of its key. $low and $high are the lowest and
// highest salt of those images.
MATCH (i:Image)-[:DEPICTS]->(a:Entity)-[r:RELATION]->(b:Entity)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
  AND a.salt >= $low AND a.salt <= $high AND b.salt >= $low AND b.salt <= $high
RETURN r.id AS id, a.key AS subject, r.predicate AS predicate, b.key AS object
