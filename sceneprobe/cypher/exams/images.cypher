// The images with $low <= salt < $high.
// Rows: id, salt, key, dataset, name, digest, path, width, height.
MATCH (i:Image)
WHERE i.salt >= $low AND i.salt < $high
RETURN i.id AS id, i.salt AS salt, i.key AS key, i.dataset AS dataset, i.name AS name, i.digest AS digest,
       i.path AS path, i.width AS width, i.height AS height
