// The long tail: things whose name occurs at most 10 times
MATCH (:Entity)-[:INSTANCE_OF]->(c:Concept)
WITH c, count(*) AS uses
WHERE uses <= 10
MATCH (e:Entity)-[:INSTANCE_OF]->(c)
RETURN e
