// The image with $key and $salt, and its data set's image folder.
MATCH (d:Dataset)-[:CONTAINS]->(i:Image)
WHERE i.salt = $salt AND i.key = $key
RETURN i.id AS id, i.path AS path, i.width AS width, i.height AS height, d.images AS folder
