// The entities that are said to have a color, of one data set (ids $first to $last), with a salt from $low up to $high.
MATCH (e:Entity)-[r:ATTRIBUTE]->(:Concept)
WHERE e.salt >= $low AND e.salt < $high AND e.id >= $first AND e.id <= $last
  AND r.category = 'color' AND r.status = 'accepted'
RETURN e.id AS id
