// Creates the concepts in $names that don't exist yet. The label SceneprobeOwned marks those that Sceneprobe created,
// and so may delete once nothing uses them.
UNWIND $names AS name
MERGE (c:Concept {name: name})
ON CREATE SET c:SceneprobeOwned
