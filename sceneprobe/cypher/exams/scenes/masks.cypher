// Of the $images (ids), whose salts are from $low to just under $high: the masks that have $least_area pixels and
// $least_quality, or more.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high
// Filtered in the pattern itself, every entity of the graph is read by Ladybug.
WITH e
WHERE e.mask_area >= $least_area AND e.mask_quality >= $least_quality
RETURN e.id AS id, e.mask AS mask
