// The colors of what is being worn
MATCH (:Entity)-[:RELATION {predicate: 'wearing'}]->(:Entity)-[r:ATTRIBUTE {category: 'color'}]->(:Concept)
RETURN DISTINCT r
