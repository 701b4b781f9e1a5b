// The images that have a file and a known size, of one data set (ids $first to $last), with $low <= salt < $high.
MATCH (i:Image)
WHERE i.salt >= $low AND i.salt < $high AND i.id >= $first AND i.id <= $last
  AND i.digest IS NOT NULL AND i.width IS NOT NULL AND i.height IS NOT NULL
RETURN i.id AS image, i.salt AS salt, i.key AS image_key, i.digest AS digest, i.path AS path, i.width AS width,
       i.height AS height, i.colors AS image_colors, i.detections AS detections
