// The properties of the graph's one Sceneprobe node:
// - version: of the stored format
// - indexed: whether the indexes have been created
// - writer: the token of the latest writer
// - generation: a counter that every write increments
// - pending: true while data sets are being loaded or deleted
// - receipts: the ids of the latest write transactions
// - reservations: JSON of who is reviewing what
MATCH (s:Sceneprobe)
RETURN properties(s)
