// The version of the stored format: one row, or none before the first import.
MATCH (s:Sceneprobe)
RETURN s.version AS version
