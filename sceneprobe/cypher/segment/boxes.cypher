// The imported entities that have a box, of one data set (ids $first to $last), with $low <= salt < $high.
MATCH (e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.id >= $first AND e.id <= $last AND e.id % 65536 < 32768
  AND e.x IS NOT NULL
RETURN e.id AS id, e.id - e.id % 65536 AS image, e.key AS key, e.name AS name, e.plural AS plural, e.x AS x, e.y AS y,
       e.w AS w, e.h AS h, e.mask_source AS mask_source
