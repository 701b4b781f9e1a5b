// The first $limit images that have a file, in order of salt, which is random.
// Rows: key.
MATCH (i:Image)
WHERE i.path IS NOT NULL
RETURN i.key AS key
ORDER BY i.salt, key
LIMIT $limit
