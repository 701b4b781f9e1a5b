// The images with the given $ids.
UNWIND $ids AS id
MATCH (i:Image {id: id})
RETURN i.id AS id, i.salt AS salt, i.key AS key
