// Images of one data set
MATCH (d:Dataset)-[:CONTAINS]->(i:Image)
WHERE d.name = 'visual-genome'
RETURN i
