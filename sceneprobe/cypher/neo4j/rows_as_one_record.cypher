// A wrapper around another query. Before it is sent, that query's text and its column names are filled in below. It
// returns one record: a list of all the rows, and the graph's generation.
CALL () {
$query
}
WITH collect([$row]) AS rows
OPTIONAL MATCH (s:Sceneprobe)
RETURN rows, s.generation
