// Counts the accepted phrases of each noun, by category and predicate, in the images with $low <= salt < $high. A
// global phrase has the noun ''.
// Rows: noun, category, predicate, amount.
MATCH (e:Entity)-[p:ATTRIBUTE]->(:Concept)
WHERE e.salt >= $low AND e.salt < $high AND p.status = 'accepted'
RETURN e.name AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
UNION ALL
MATCH (e:Entity)-[p:RELATION]->(:Entity)
WHERE e.salt >= $low AND e.salt < $high AND p.status = 'accepted' AND p.category = 'activity'
RETURN e.name AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
UNION ALL
MATCH (i:Image)-[p:SCENE]->(:Concept)
WHERE i.salt >= $low AND i.salt < $high AND p.status = 'accepted' AND p.predicate = 'is'
RETURN '' AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
