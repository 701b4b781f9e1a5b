// Stores the token of the $writer that has just taken the lock. From now on, only its transactions can commit.
// Setting $version is all that it takes to upgrade an older graph, since a missing property reads as null.
MERGE (s:Sceneprobe)
ON CREATE SET s.generation = 0
SET s.writer = $writer, s.indexed = true, s.version = $version
