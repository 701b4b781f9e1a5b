// Adds global phrases, which are about a whole image. $rows: maps with the columns of the table "globals"
// (scenes/tables.py).
UNWIND $rows AS row
MATCH (s:Image {id: row.subject})
MATCH (o:Concept {name: row.object})
CREATE (s)-[:SCENE {
  id: row.id, predicate: row.predicate, category: row.category, spatial: row.spatial, form: row.form, level: row.level,
  combination: row.combination, origin: row.origin, status: row.status, source: row.source, confidence: row.confidence,
  round: row.round, question: row.question, amount: row.amount
}]->(o)
