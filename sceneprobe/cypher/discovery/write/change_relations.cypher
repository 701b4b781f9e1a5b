// Changes imported relations. $rows: maps of id, subject, status, round and amount.
UNWIND $rows AS row
WITH row, row.id AS id, row.subject AS subject
MATCH (:Entity {id: subject})-[p:RELATION]->()
WHERE p.id = id
SET p.status = row.status, p.round = row.round
