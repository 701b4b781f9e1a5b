// Changes imported entities. $rows: maps of id, status and round.
UNWIND $rows AS row
WITH row, row.id AS id
MATCH (e:Entity {id: id})
SET e.status = row.status, e.round = row.round
