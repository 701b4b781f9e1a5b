// The distinct predicates of all relations.
// Rows: name.
MATCH ()-[r:RELATION]->()
RETURN DISTINCT r.predicate AS name
