// The nouns of which a person said that every instance is marked, in the images with $low <= salt < $high.
// Rows: image (its id), noun.
MATCH (i:Image)-[:COMPLETE_FOR]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high
RETURN i.id AS image, c.name AS noun
