// Stores copies of the journal's decisions. $rows: maps of id, time, body (JSON) and applied (the `loaded` token of the
// data set that the decision was applied to).
UNWIND $rows AS row
WITH row, row.id AS id
MERGE (d:Decision {uuid: id})
SET d.time = row.time, d.body = row.body, d.applied = row.applied
