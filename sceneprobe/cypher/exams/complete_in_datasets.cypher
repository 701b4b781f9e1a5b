// The nouns of which a data set marks every instance. No parameters.
// Rows: dataset, noun.
MATCH (d:Dataset)-[:COMPLETE_FOR]->(c:Concept)
RETURN d.name AS dataset, c.name AS noun
