// Whether the transaction with this $receipt was committed. The SET changes nothing, but it takes the node's lock, and
// so waits for a commit that is still under way.
MATCH (s:Sceneprobe)
SET s.generation = s.generation
RETURN $receipt IN coalesce(s.receipts, [])
