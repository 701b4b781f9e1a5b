// Of the $images (ids), whose salts are from $low to just under $high: the masks whose pixels have been measured.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high
// Filtered in the pattern itself, every entity of the graph is read by Ladybug.
WITH e
WHERE e.colors IS NOT NULL
RETURN e.id AS id, e.mask AS mask, e.mask_quality AS quality, e.skin AS skin, e.colors AS colors
