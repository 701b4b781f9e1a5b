// Of the $images (ids), whose salts are from $low to just under $high: the images themselves.
MATCH (i:Image)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high
RETURN i.id AS id, i.salt AS salt, i.key AS key, i.dataset AS dataset, i.name AS name, i.digest AS digest,
       i.path AS path, i.width AS width, i.height AS height, i.colors AS colors, i.detections AS detections
