// Candidate negatives for relations: what stands in each place of a triplet while the other two stay the same,
// in the images with $low <= salt < $high. Left, right and what is derived from boxes have opposites instead.
// Rows: place (subject, predicate or object), first and second (the other two places, in order), choices.
MATCH (s:Entity)-[p:RELATION]->(o:Entity)
WHERE s.salt >= $low AND s.salt < $high AND o.salt >= $low AND o.salt < $high
  AND p.status = 'accepted' AND p.origin <> 'derived' AND p.predicate <> 'to the left of'
  AND p.predicate <> 'to the right of'
WITH DISTINCT s.name AS subject, p.predicate AS predicate, o.name AS object
UNWIND ['subject', 'predicate', 'object'] AS place
WITH place,
     CASE WHEN place = 'subject' THEN predicate ELSE subject END AS first,
     CASE WHEN place = 'object' THEN predicate ELSE object END AS second,
     CASE WHEN place = 'subject' THEN subject WHEN place = 'predicate' THEN predicate ELSE object END AS choice
WITH place, first, second, collect(choice) AS choices
WHERE size(choices) > 1
RETURN place, first, second, choices
