// The masks that a model made, of one data set (ids $first to $last), with $low <= salt < $high.
MATCH (e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.id >= $first AND e.id <= $last AND e.mask_source <> 'annotated'
RETURN e.id - e.id % 65536 AS image, e.key AS key, e.x AS x, e.y AS y, e.w AS w, e.h AS h, e.mask AS mask,
       e.mask_source AS mask_source, e.mask_quality AS mask_quality, e.mask_area AS mask_area, e.colors AS colors,
       e.skin AS skin
