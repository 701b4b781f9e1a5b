// Marks a load as under way, which keeps readers out until finish.cypher has run.
MATCH (s:Sceneprobe)
SET s.pending = true
