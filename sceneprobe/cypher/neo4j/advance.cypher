// The last query of every write transaction. It increments the generation, so that readers notice the change. It adds
// the transaction's $receipt to the latest 256, so that a retry can tell that it was committed. It returns the token of
// the current writer, which the caller compares with its own.
MATCH (s:Sceneprobe)
SET s.generation = s.generation + 1
SET s.receipts = [$receipt] + coalesce(s.receipts, [])[..255]
RETURN s.writer
