// Of the $images (ids), whose salts are from $low to just under $high: the attributes.
// A model's unconfirmed proposals don't count.
MATCH (i:Image)-[:DEPICTS]->(s:Entity)-[p:ATTRIBUTE]->(o:Concept)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high AND p.status <> 'pending'
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.name AS object, p.category AS category,
       p.origin AS origin, p.source AS source, p.status AS status, p.confidence AS confidence
