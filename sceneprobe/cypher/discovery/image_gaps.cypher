// Up to $limit images that have a file and no global phrase of the $categories, and are known to be $within
// ('indoor' or 'outdoor'; '' for any). Those with a key in $skip are left out.
// Only the images with $low <= salt < $high are searched.
// Rows: image (its key), and entity, which is ''.
MATCH (i:Image)
WHERE i.salt >= $low AND i.salt < $high AND i.path IS NOT NULL AND NOT i.key IN $skip
  AND NOT EXISTS {
    MATCH (i)-[p:SCENE]->(:Concept)
    WHERE p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending')
  }
  AND ($within = '' OR EXISTS {
    MATCH (i)-[q:SCENE]->(place:Concept)
    WHERE place.name = $within AND q.predicate = 'is' AND q.status = 'accepted'
  })
RETURN i.key AS image, '' AS entity, i.salt AS salt
ORDER BY salt, image
LIMIT $limit
