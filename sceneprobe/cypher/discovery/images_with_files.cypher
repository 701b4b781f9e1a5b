// The first $limit images, in the graph's own random order, that have a file.
// Rows: key.
MATCH (i:Image)
WHERE i.path IS NOT NULL
RETURN i.key AS key
ORDER BY i.salt, key
LIMIT $limit
