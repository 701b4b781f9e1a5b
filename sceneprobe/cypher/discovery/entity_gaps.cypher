// Up to $limit entities called one of $nouns that have no attribute of the $categories, or with a $predicate, no such
// relation. Each has a box over $least_share of the picture; or it has none, is the only one of its name, and that name
// is among $plain. Those with a key in $skip are left out.
// First come those that an exam could speak of: the only one of their name, and among $twins, the nouns whose answer
// another image has. Then the larger, in three steps so that the order is still a fair sample of the images.
// Rows: image and entity (their keys).
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE i.path IS NOT NULL AND e.name IN $nouns AND e.status <> 'rejected'
WITH i, e.name AS name, count(*) AS namesakes
MATCH (i)-[:DEPICTS]->(e:Entity)
WHERE e.name = name AND e.status <> 'rejected' AND NOT e.key IN $skip
WITH i, e, namesakes, coalesce(1.0 * e.w * e.h / (i.width * i.height), -1.0) AS share
WHERE (share >= $least_share OR (share < 0 AND (e.w IS NOT NULL OR (namesakes = 1 AND e.name IN $plain))))
  AND NOT EXISTS {
    MATCH (e)-[p:ATTRIBUTE]->(:Concept)
    WHERE $predicate = '' AND p.category IN $categories AND (p.status = 'accepted' OR p.status = 'pending')
  }
  AND NOT EXISTS {
    MATCH (e)-[r:RELATION]->(:Entity)
    WHERE r.predicate = $predicate AND (r.status = 'accepted' OR r.status = 'pending')
  }
WITH i.key AS image, e.key AS entity, i.salt AS salt,
     CASE WHEN namesakes = 1 THEN 4 ELSE 0 END + CASE WHEN e.name IN $twins THEN 2 ELSE 0 END
       + CASE WHEN share >= 0.1 THEN 2 WHEN share >= 0.02 OR share < 0 THEN 1 ELSE 0 END AS worth
RETURN image, entity, worth, salt
ORDER BY worth DESC, salt, entity
LIMIT $limit
