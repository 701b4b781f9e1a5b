// Of the $images (ids), whose salts are from $low to just under $high: the relations whose predicates
// are among the $predicates, or if $among is 0, those whose predicates are not.
// A model's unconfirmed proposals don't count.
MATCH (i:Image)-[:DEPICTS]->(s:Entity)-[p:RELATION]->(o:Entity)
WHERE i.id IN $images AND i.salt >= $low AND i.salt < $high AND p.status <> 'pending'
  AND (p.predicate IN $predicates) = ($among = 1)
RETURN p.id AS id, s.id AS subject, p.predicate AS predicate, o.id AS object, p.category AS category,
       p.origin AS origin, p.source AS source, p.status AS status, p.confidence AS confidence
