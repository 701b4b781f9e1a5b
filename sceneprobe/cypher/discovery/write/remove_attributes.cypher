// Removes attributes that were added after the import. $rows: maps of id and subject.
UNWIND $rows AS row
WITH row.id AS id, row.subject AS subject
MATCH (:Entity {id: subject})-[p:ATTRIBUTE]->()
WHERE p.id = id
DELETE p
