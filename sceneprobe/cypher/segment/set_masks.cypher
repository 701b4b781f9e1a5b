// Gives entities their masks. $rows: maps with an entity's id and the properties that are set here.
UNWIND $rows AS row
MATCH (e:Entity {id: row.id})
SET e.mask = row.mask, e.mask_source = row.mask_source, e.mask_quality = row.mask_quality,
    e.mask_area = row.mask_area, e.colors = row.colors, e.skin = row.skin
