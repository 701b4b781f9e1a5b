// Makes $writer, who holds the lock, the only one whose transactions can commit.
// A graph of an earlier format needs no more than the new $version, since a property that is missing reads as null.
MERGE (s:Sceneprobe)
ON CREATE SET s.generation = 0
SET s.writer = $writer, s.indexed = true, s.version = $version
