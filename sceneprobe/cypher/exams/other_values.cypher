// Candidate negatives for attributes: the values that each noun takes in the images with $low <= salt < $high.
// Rows: noun, category, choices.
MATCH (s:Entity)-[p:ATTRIBUTE]->(o:Concept)
WHERE s.salt >= $low AND s.salt < $high AND p.status = 'accepted'
RETURN s.name AS noun, p.category AS category, collect(DISTINCT o.name) AS choices
