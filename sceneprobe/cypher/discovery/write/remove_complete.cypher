// Takes back that all of a kind are marked in an image. $rows: maps of image (its id) and name.
UNWIND $rows AS row
WITH row.image AS image, row.name AS name
MATCH (:Image {id: image})-[said:COMPLETE_FOR]->(c:Concept)
WHERE c.name = name
DELETE said
