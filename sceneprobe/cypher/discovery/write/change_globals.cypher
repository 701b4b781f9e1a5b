// Changes imported globals. $rows: maps of id, subject, status, round and amount.
UNWIND $rows AS row
WITH row, row.id AS id, row.subject AS subject
MATCH (:Image {id: subject})-[p:SCENE]->()
WHERE p.id = id
SET p.status = row.status, p.round = row.round, p.amount = row.amount
