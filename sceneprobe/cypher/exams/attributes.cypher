// The accepted and the denied attributes of the images with $low <= salt < $high.
// Rows: id, subject (an entity's id), predicate, object (a concept's name), category, origin, source, denied.
MATCH (s:Entity)-[p:ATTRIBUTE]->(o:Concept)
WHERE s.salt >= $low AND s.salt < $high
  AND (p.status = 'accepted' OR p.status = 'denied')
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.name AS object, p.category AS category,
       p.origin AS origin, p.source AS source, p.status = 'denied' AS denied
