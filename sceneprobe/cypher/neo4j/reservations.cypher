// Reads the reservations (see graphdb/reservations.py) as JSON. The SET changes nothing, but it locks the node until
// the transaction ends.
MATCH (s:Sceneprobe)
SET s.reservations = coalesce(s.reservations, '')
RETURN s.reservations
