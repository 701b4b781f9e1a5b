// A concept for each of $names. The second label marks those that we may delete once nothing uses them.
UNWIND $names AS name
MERGE (c:Concept {name: name})
ON CREATE SET c:SceneprobeOwned
