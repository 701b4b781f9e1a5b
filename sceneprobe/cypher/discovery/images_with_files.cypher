// The first $limit images that have a file, in order of salt, which is random.
// Rows: key, id, salt.
MATCH (i:Image)
WHERE i.path IS NOT NULL
RETURN i.key AS key, i.id AS id, i.salt AS salt
ORDER BY salt, key
LIMIT $limit
