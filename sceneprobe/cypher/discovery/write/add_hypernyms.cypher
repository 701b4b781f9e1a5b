// Places nouns under their hypernyms. $rows: maps of subject and object (concepts' names).
UNWIND $rows AS row
WITH row.subject AS subject, row.object AS object
MATCH (noun:Concept {name: subject})
MATCH (kind:Concept {name: object})
MERGE (noun)-[:IS_A]->(kind)
