// The node that will be a Dataset with $properties, and the nouns that it is $complete for.
CREATE (d:SceneprobeDraft)
SET d = $properties
WITH d
UNWIND $complete AS name
MATCH (c:Concept {name: name})
CREATE (d)-[:COMPLETE_FOR]->(c)
