// Every animal, whatever it is called
MATCH (e:Entity)-[:INSTANCE_OF]->(:Concept)-[:IS_A]->(:Concept {name: 'animal'})
RETURN e
