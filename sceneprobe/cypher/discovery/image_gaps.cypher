// The images to ask about: those that have no global phrase in the $categories. If $within is 'indoor' or 'outdoor',
// the image must be known to be that. Only the $images (ids) are searched, all of which have $low <= salt < $high.
// Rows: image (its key), salt.
MATCH (i:Image)
WHERE i.salt >= $low AND i.salt < $high AND i.id IN $images
  AND NOT EXISTS {
    MATCH (i)-[p:SCENE]->(:Concept)
    WHERE p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending')
  }
  AND ($within = '' OR EXISTS {
    MATCH (i)-[q:SCENE]->(place:Concept)
    WHERE place.name = $within AND q.predicate = 'is' AND q.status = 'accepted'
  })
RETURN i.key AS image, i.salt AS salt
