// Keeps readers out until `finish`.
MATCH (s:Sceneprobe)
SET s.pending = true
