// The predicate of every relation, once. No parameters.
// Rows: name.
MATCH ()-[r:RELATION]->()
RETURN DISTINCT r.predicate AS name
