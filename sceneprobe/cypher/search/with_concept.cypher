// The images that show the concept $name: as an entity, an entity's hypernym, an attribute or a global phrase.
// Rows: key.
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[:INSTANCE_OF]->(:Concept {name: $name})
WHERE e.status = 'accepted'
RETURN i.key AS key
UNION
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[:INSTANCE_OF]->(:Concept)-[:IS_A]->(:Concept {name: $name})
WHERE e.status = 'accepted'
RETURN i.key AS key
UNION
MATCH (i:Image)-[:DEPICTS]->(:Entity)-[r:ATTRIBUTE]->(:Concept {name: $name})
WHERE r.status = 'accepted'
RETURN i.key AS key
UNION
MATCH (i:Image)-[r:SCENE]->(:Concept {name: $name})
WHERE r.status = 'accepted' AND r.category <> 'counting'
RETURN i.key AS key
