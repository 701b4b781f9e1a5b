// Of the $images (ids), whose salts are from $low to just under $high: the entities, with those masks whose
// pixels have been measured.
// A model's unconfirmed proposals don't count.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high
// Filtered in the pattern itself, every entity of the graph is read by Ladybug.
WITH e
WHERE e.status <> 'pending' AND NOT (e.status = 'rejected' AND e.origin = 'proposed')
RETURN e.id AS id, e.key AS key, e.name AS name, e.plural AS plural, e.x AS x, e.y AS y, e.w AS w, e.h AS h,
       e.origin AS origin, e.status AS status, e.mask_area AS mask_area,
       CASE WHEN e.colors IS NOT NULL THEN e.mask END AS mask, e.mask_quality AS quality, e.skin AS skin, e.colors AS colors
