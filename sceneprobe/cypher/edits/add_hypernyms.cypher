// Adds IS_A edges. $rows: maps of subject (a noun) and object (its hypernym).
UNWIND $rows AS row
MATCH (noun:Concept {name: row.subject})
MATCH (kind:Concept {name: row.object})
CREATE (noun)-[:IS_A]->(kind)
