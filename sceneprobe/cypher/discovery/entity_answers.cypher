// The values that are known already for a topic: up to $limit accepted or pending attributes in the $categories, of
// entities whose name is in $nouns. Those from the latest rounds of discovery come first. Only the $images (ids) are
// searched, all of which have $low <= salt < $high.
// Rows: entity (its key), the image's id and salt, value, status, round.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[p:ATTRIBUTE]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high AND e.salt >= $low AND e.salt < $high AND i.id IN $images
  AND p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending') AND e.name IN $nouns
RETURN e.key AS entity, i.id AS id, i.salt AS salt, c.name AS value, p.status AS status, coalesce(p.round, 0) AS round
ORDER BY round DESC, salt, entity, value
LIMIT $limit
