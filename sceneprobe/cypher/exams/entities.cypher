// The entities of the images with $low <= salt < $high. A model's unconfirmed proposals don't count.
// Rows: id, key, name, plural, x, y, w, h, status.
MATCH (e:Entity)
WHERE e.salt >= $low AND e.salt < $high AND e.status <> 'pending'
  AND NOT (e.status = 'rejected' AND e.origin = 'proposed')
RETURN e.id AS id, e.key AS key, e.name AS name, e.plural AS plural, e.x AS x, e.y AS y, e.w AS w, e.h AS h,
       e.status AS status
