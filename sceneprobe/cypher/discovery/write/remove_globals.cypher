// Removes globals that were added after the import. $rows: maps of id and subject.
UNWIND $rows AS row
WITH row.id AS id, row.subject AS subject
MATCH (:Image {id: subject})-[p:SCENE]->()
WHERE p.id = id
DELETE p
