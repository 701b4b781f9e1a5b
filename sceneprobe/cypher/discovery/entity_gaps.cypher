// The entities to ask about: those with a name in $nouns that have no attribute in the $categories. If $predicate is
// not '', those that are the subject of no such relation instead. Only the $images (ids) are searched, all of which
// have $low <= salt < $high.
// Rows: image and entity (their keys), name, the image's id and salt, and size. Size is 0, 1 or 2 rather than the exact
// area, so that sorting by it leaves the images in random order.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.salt >= $low AND i.salt < $high AND e.salt >= $low AND e.salt < $high AND i.id IN $images
// Without an aggregation here, Ladybug searches $nouns for every entity, also in the other images.
WITH i, e, count(*) AS once
WHERE e.name IN $nouns AND e.status <> 'rejected'
  AND NOT EXISTS {
    MATCH (e)-[p:ATTRIBUTE]->(:Concept)
    WHERE $predicate = '' AND p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending')
  }
  AND NOT EXISTS {
    MATCH (e)-[r:RELATION]->(:Entity)
    WHERE r.predicate = $predicate AND (r.status = 'accepted' OR r.status = 'pending')
  }
WITH i, e, coalesce(1.0 * e.w * e.h / (i.width * i.height), 0.02) AS share
RETURN i.key AS image, e.key AS entity, e.name AS name, i.id AS id, i.salt AS salt,
       CASE WHEN share >= 0.1 THEN 2 WHEN share >= 0.02 THEN 1 ELSE 0 END AS size
