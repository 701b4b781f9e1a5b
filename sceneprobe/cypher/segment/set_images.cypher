// Stores what `segment` found in whole images. $rows: maps with an image's id, colors and detections.
UNWIND $rows AS row
MATCH (i:Image {id: row.id})
SET i.colors = row.colors, i.detections = row.detections
