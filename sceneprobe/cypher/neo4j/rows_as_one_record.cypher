// A frame for another query, whose text and columns are filled in: its rows as one value, then the graph's generation.
CALL () {
$query
}
WITH collect([$row]) AS rows
OPTIONAL MATCH (s:Sceneprobe)
RETURN rows, s.generation
