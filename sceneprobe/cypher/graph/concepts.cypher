// The name of every concept.
MATCH (c:Concept)
RETURN c.name AS name
