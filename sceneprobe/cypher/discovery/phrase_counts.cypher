// What is known already: how many phrases each noun has in each category. A global phrase has the noun ''.
// Rows: noun, category, predicate, amount.
MATCH (e:Entity)-[p:ATTRIBUTE]->(:Concept)
WHERE p.status = 'accepted'
RETURN e.name AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
UNION ALL
MATCH (e:Entity)-[p:RELATION]->(:Entity)
WHERE p.status = 'accepted' AND p.category = 'activity'
RETURN e.name AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
UNION ALL
MATCH (:Image)-[p:SCENE]->(:Concept)
WHERE p.status = 'accepted' AND p.predicate = 'is'
RETURN '' AS noun, p.category AS category, p.predicate AS predicate, count(*) AS amount
