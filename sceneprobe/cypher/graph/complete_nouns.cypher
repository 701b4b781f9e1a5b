// The nouns of which $dataset marks every instance.
MATCH (:Dataset {name: $dataset})-[:COMPLETE_FOR]->(c:Concept)
RETURN c.name AS object
