// Removes entities that were added after the import. $rows: maps with an id.
UNWIND $rows AS row
WITH row.id AS id
MATCH (e:Entity {id: id})
DETACH DELETE e
