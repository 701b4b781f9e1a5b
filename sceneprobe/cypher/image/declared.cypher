// The nouns that people declared completely marked in each of the $images (ids). $low and $high are the lowest and
// highest salt of those images.
// Rows: subject (the image's id), object (the noun).
MATCH (i:Image)-[:COMPLETE_FOR]->(c:Concept)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
RETURN i.id AS subject, c.name AS object
