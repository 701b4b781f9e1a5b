// Images that show both a man and a horse
MATCH (i:Image)-[:DEPICTS]->(:Entity {name: 'man'}), (i)-[:DEPICTS]->(:Entity {name: 'horse'})
RETURN DISTINCT i
