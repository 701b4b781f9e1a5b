// Makes $writer, who holds the lock, the only one whose transactions can commit.
MERGE (s:Sceneprobe)
ON CREATE SET s.version = $version, s.generation = 0
SET s.writer = $writer, s.indexed = true
