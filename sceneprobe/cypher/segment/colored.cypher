// The ids of the entities that have an accepted color attribute, of one data set (ids $first to $last), with $low <=
// salt < $high.
MATCH (e:Entity)-[r:ATTRIBUTE]->(:Concept)
WHERE e.salt >= $low AND e.salt < $high AND e.id >= $first AND e.id <= $last
  AND r.category = 'color' AND r.status = 'accepted'
RETURN e.id AS id
