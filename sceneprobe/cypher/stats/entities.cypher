// How many entities people and models have added or changed, by origin and status. Imports leave `round` null.
MATCH (e:Entity)
WHERE e.round IS NOT NULL
RETURN e.origin AS origin, e.status AS status, count(*) AS amount
