// The name of every kind of entity.
MATCH (e:Entity)
RETURN DISTINCT e.name AS name
