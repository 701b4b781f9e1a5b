// Ends every write transaction: tells readers that the graph has changed, and returns who may write.
MATCH (s:Sceneprobe)
SET s.generation = s.generation + 1
RETURN s.writer
