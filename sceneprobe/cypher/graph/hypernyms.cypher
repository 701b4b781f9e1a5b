// Every IS_A edge, with the data sets whose import gave it.
MATCH (a:Concept)-[r:IS_A]->(b:Concept)
RETURN a.name AS subject, b.name AS object, r.datasets AS datasets
