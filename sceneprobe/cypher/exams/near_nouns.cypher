// How near the nouns in $nouns are to each other, which makes one a hard negative for the other.
// Rows: kind (a hypernym), nouns (those of $nouns that are of this kind).
MATCH (c:Concept)-[:IS_A]->(kind:Concept)
WHERE c.name IN $nouns
RETURN kind.name AS kind, collect(DISTINCT c.name) AS nouns
