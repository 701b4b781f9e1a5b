// The image files of $dataset that were found when it was imported.
MATCH (i:Image)
WHERE i.dataset = $dataset AND i.path IS NOT NULL
RETURN i.path AS path, i.digest AS digest
