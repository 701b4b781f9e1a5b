// Creates a draft: the node that becomes a Dataset at the commit (see graphdb/neo4j/loader.py). $properties are the
// data set's, and $complete lists the nouns of which it marks every instance.
CREATE (d:SceneprobeDraft)
SET d = $properties
WITH d
UNWIND $complete AS name
MATCH (c:Concept {name: name})
CREATE (d)-[:COMPLETE_FOR]->(c)
