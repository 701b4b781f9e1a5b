// Every decision that people have made.
MATCH (d:Decision)
RETURN d.uuid AS id, d.time AS time, d.body AS body, d.applied AS applied
