// Records that every instance of a noun is marked in an image. $rows: maps of image (its id) and name (the noun).
UNWIND $rows AS row
MATCH (i:Image {id: row.image})
MATCH (c:Concept {name: row.name})
CREATE (i)-[:COMPLETE_FOR]->(c)
