// Adds attributes. $rows: maps with the columns of the table "attributes" (scenes/tables.py).
UNWIND $rows AS row
WITH row, row.subject AS subject, row.object AS object
MATCH (s:Entity {id: subject})
MATCH (o:Concept {name: object})
CREATE (s)-[:ATTRIBUTE {
  id: row.id, predicate: row.predicate, category: row.category, spatial: row.spatial, form: row.form, level: row.level,
  combination: row.combination, origin: row.origin, status: row.status, source: row.source, confidence: row.confidence,
  round: row.round, question: row.question
}]->(o)
