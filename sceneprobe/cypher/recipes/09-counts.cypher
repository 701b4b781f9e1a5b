// Counts of three or more
MATCH (:Image)-[r:SCENE {category: 'counting'}]->(:Concept)
WHERE r.amount >= 3
RETURN r
