// Adds a batch of $images, with their entities and phrases, to the draft whose ids start at $first.
// A row of $entities is [image, concept, properties], a row of phrases is [subject, object, labels, id], and a row of
// $declared is [image, concept]. Nodes are given as indexes into $images, $entities and $concepts, which saves a
// look-up for each end of each edge. `labels` is an index into a list of the distinct sets of a phrase's properties.
MATCH (d:SceneprobeDraft {first_id: $first})
CALL () {
  UNWIND $concepts AS name
  MATCH (c:Concept {name: name})
  RETURN collect(c) AS concepts
}
CALL (d) {
  UNWIND $images AS row
  CREATE (d)-[:CONTAINS]->(i:Image)
  SET i = row
  RETURN collect(i) AS images
}
CALL (images, concepts) {
  UNWIND $entities AS row
  WITH row, images[row[0]] AS i, concepts[row[1]] AS c
  CREATE (i)-[:DEPICTS]->(e:Entity)-[:INSTANCE_OF]->(c)
  SET e = row[2]
  RETURN collect(e) AS entities
}
CALL (entities) {
  UNWIND $relations AS row
  WITH row, entities[row[0]] AS a, entities[row[1]] AS b
  CREATE (a)-[r:RELATION {id: row[3]}]->(b)
  SET r += $relations_labels[row[2]]
}
CALL (entities, concepts) {
  UNWIND $attributes AS row
  WITH row, entities[row[0]] AS a, concepts[row[1]] AS c
  CREATE (a)-[r:ATTRIBUTE {id: row[3]}]->(c)
  SET r += $attributes_labels[row[2]]
}
CALL (images, concepts) {
  UNWIND $globals AS row
  WITH row, images[row[0]] AS i, concepts[row[1]] AS c
  CREATE (i)-[r:SCENE {id: row[3]}]->(c)
  SET r += $globals_labels[row[2]]
}
CALL (images, concepts) {
  UNWIND $declared AS row
  WITH images[row[0]] AS i, concepts[row[1]] AS c
  CREATE (i)-[:COMPLETE_FOR]->(c)
}
