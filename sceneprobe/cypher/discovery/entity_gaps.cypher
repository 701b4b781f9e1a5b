// Up to $limit entities called one of $nouns that have no attribute of the $categories, or with a $predicate, no such
// relation. Each has a box over $least_share of the picture; or it has none, is the only one of its name, and that name
// is among $plain, and not among $worn where the image has several $beings. Those with a key in $skip are left out.
// First come those that an exam could speak of: the only one of their name, and not among the $doubtful. Then
// $twins, the nouns whose answer another image has, and the larger, in three steps so that many images have a turn.
// Only the images with $low <= salt < $high are searched.
// Rows: image and entity (their keys).
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.salt >= $low AND i.salt < $high AND e.salt >= $low AND e.salt < $high
  AND i.path IS NOT NULL AND e.status <> 'rejected'
WITH i, sum(CASE WHEN NOT e.name IN $beings THEN 0 WHEN e.plural THEN 2 ELSE 1 END) AS beings
MATCH (i)-[:DEPICTS]->(e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.name IN $nouns AND e.status <> 'rejected'
WITH i, beings, e.name AS name, count(*) AS namesakes
MATCH (i)-[:DEPICTS]->(e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.name = name AND e.status <> 'rejected' AND NOT e.key IN $skip
WITH i, e, namesakes, coalesce(1.0 * e.w * e.h / (i.width * i.height), -1.0) AS share,
     namesakes = 1 AND e.name IN $plain AND (beings < 2 OR NOT e.name IN $worn) AS singled_out
WHERE (share >= $least_share OR (share < 0 AND (e.w IS NOT NULL OR singled_out)))
  AND NOT EXISTS {
    MATCH (e)-[p:ATTRIBUTE]->(:Concept)
    WHERE $predicate = '' AND p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending')
  }
  AND NOT EXISTS {
    MATCH (e)-[r:RELATION]->(:Entity)
    WHERE r.predicate = $predicate AND (r.status = 'accepted' OR r.status = 'pending')
  }
WITH i.key AS image, e.key AS entity, i.salt AS salt,
     CASE WHEN namesakes = 1 AND NOT e.name IN $doubtful THEN 5 ELSE 0 END + CASE WHEN e.name IN $twins THEN 2 ELSE 0 END
       + CASE WHEN share >= 0.1 THEN 2 WHEN share >= 0.02 OR share < 0 THEN 1 ELSE 0 END AS worth
RETURN image, entity, worth, salt
ORDER BY worth DESC, salt, entity
LIMIT $limit
