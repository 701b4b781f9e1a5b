// The accepted and the denied relations of the images with $low <= salt < $high.
// Rows: id, subject and object (entity ids), predicate, category, origin, source, denied.
MATCH (s:Entity)-[p:RELATION]->(o:Entity)
WHERE s.salt >= $low AND s.salt < $high AND o.salt >= $low AND o.salt < $high
  AND (p.status = 'accepted' OR p.status = 'denied')
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.id AS object, p.category AS category,
       p.origin AS origin, p.source AS source, p.status = 'denied' AS denied
