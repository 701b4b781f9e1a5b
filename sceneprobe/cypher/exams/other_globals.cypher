// Candidate negatives for global phrases: the nouns, rooms, seasons and so on of each data set's images with
// $low <= salt < $high.
// Rows: dataset, category, imported (false for what people added later), choices.
MATCH (i:Image)-[p:SCENE]->(o:Concept)
WHERE i.salt >= $low AND i.salt < $high AND p.status = 'accepted' AND p.category <> 'counting'
RETURN i.dataset AS dataset, p.category AS category, (p.id % 65536) < 32768 AS imported,
       collect(DISTINCT o.name) AS choices
