// Outdoor images with no person in them
MATCH (i:Image)-[:SCENE {category: 'scene'}]->(:Concept {name: 'outdoor'})
WHERE NOT EXISTS {
  MATCH (i)-[:DEPICTS]->(e:Entity)-[:INSTANCE_OF]->(c:Concept)
  WHERE c.name = 'person' OR EXISTS { MATCH (c)-[:IS_A]->(:Concept {name: 'person'}) }
}
RETURN i
