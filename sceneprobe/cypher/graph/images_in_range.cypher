// The images of one data set (ids $first to $last) with $low <= salt < $high.
// Rows: the columns of the table "images".
MATCH (i:Image)
WHERE i.salt >= $low AND i.salt < $high AND i.id >= $first AND i.id <= $last
RETURN i.id AS id, i.salt AS salt, i.key AS key, i.dataset AS dataset, i.name AS name, i.digest AS digest,
       i.path AS path, i.width AS width, i.height AS height, i.colors AS colors, i.detections AS detections
