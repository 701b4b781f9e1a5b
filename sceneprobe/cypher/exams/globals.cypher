// The accepted and the denied global phrases of the images with $low <= salt < $high.
// Rows: id, subject (the image's id), predicate, object (a concept's name), category, origin, source, denied.
MATCH (i:Image)-[p:SCENE]->(o:Concept)
WHERE i.salt >= $low AND i.salt < $high AND (p.status = 'accepted' OR p.status = 'denied')
RETURN p.id AS id, i.id AS subject, p.predicate AS predicate, o.name AS object, p.category AS category,
       p.origin AS origin, p.source AS source, p.status = 'denied' AS denied
