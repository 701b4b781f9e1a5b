// The images with an entity that has the attribute $value, and is a $noun or a narrower kind of it.
// Rows: key.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[r:ATTRIBUTE]->(:Concept {name: $value})
WHERE r.status = 'accepted' AND e.status = 'accepted'
  AND (e.name = $noun OR EXISTS { MATCH (e)-[:INSTANCE_OF]->(:Concept)-[:IS_A]->(c:Concept) WHERE c.name = $noun })
RETURN DISTINCT i.key AS key
