// The properties of the graph's one Sceneprobe node: the format's `version`; whether it is `indexed`; the current
// `writer`; a `generation` that every write advances; and whether a change of data sets is `pending`.
MATCH (s:Sceneprobe)
RETURN properties(s)
