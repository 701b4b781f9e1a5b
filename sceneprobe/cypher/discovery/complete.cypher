// The nouns of which a person said that all are marked, in the images with the ids $images.
// Rows: image (its id), noun.
UNWIND $images AS image
MATCH (i:Image {id: image})-[:COMPLETE_FOR]->(c:Concept)
RETURN i.id AS image, c.name AS noun
