// The images of the data set $dataset: all of them if $all is 1, or else those whose ids are among $images.
MATCH (i:Image)
WHERE i.dataset = $dataset AND ($all = 1 OR i.id IN $images)
RETURN i.id AS id, i.salt AS salt, i.name AS name, i.width AS width, i.height AS height
