// The entities of the $images (ids), whatever their status.
// $low and $high are the lowest and highest salt of those images. Rows: the columns of the table "entities".
MATCH (i:Image)-[:DEPICTS]->(a:Entity)
WHERE i.salt >= $low AND i.salt <= $high AND i.id IN $images
  AND a.salt >= $low AND a.salt <= $high
RETURN a.id AS id, a.salt AS salt, a.key AS key, a.name AS name, a.plural AS plural, a.x AS x, a.y AS y, a.w AS w,
       a.h AS h, a.origin AS origin, a.status AS status, a.source AS source, a.confidence AS confidence,
       a.round AS round, a.mask AS mask, a.mask_source AS mask_source, a.mask_quality AS mask_quality,
       a.mask_area AS mask_area, a.colors AS colors, a.skin AS skin
