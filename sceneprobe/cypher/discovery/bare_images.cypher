// The images for the detector to look at: up to $limit of the $datasets that have a file, no imported entity and no
// pending one. Images whose key is in $skip are left out.
// Rows: key, salt.
MATCH (i:Image)
WHERE i.path IS NOT NULL AND i.dataset IN $datasets AND NOT i.key IN $skip
  AND NOT EXISTS { MATCH (i)-[:DEPICTS]->(e:Entity) WHERE e.id % 65536 < 32768 OR e.status = 'pending' }
RETURN i.key AS key, i.salt AS salt
ORDER BY salt, key
LIMIT $limit
