// The images that have one of the $keys.
// Rows: id, salt, key, dataset, name, path, width, height.
MATCH (i:Image)
WHERE i.key IN $keys
RETURN i.id AS id, i.salt AS salt, i.key AS key, i.dataset AS dataset, i.name AS name, i.path AS path,
       i.width AS width, i.height AS height
