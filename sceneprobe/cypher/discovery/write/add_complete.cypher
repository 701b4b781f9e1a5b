// Records that all of a kind are marked in an image. $rows: maps of image (its id) and name.
UNWIND $rows AS row
WITH row.image AS image, row.name AS name
MATCH (i:Image {id: image})
MATCH (c:Concept {name: name})
CREATE (i)-[:COMPLETE_FOR]->(c)
