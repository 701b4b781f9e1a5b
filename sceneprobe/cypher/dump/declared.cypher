// The nouns that people declared completely marked in an image
// of one data set (ids $first to $last), for the images with a salt from $low up to $high.
MATCH (i:Image)-[:COMPLETE_FOR]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high AND i.id >= $first AND i.id <= $last
RETURN i.id AS subject, c.name AS object
