// The node labels that Sceneprobe needs and that another program already uses in this database. There are no rows once
// Sceneprobe has written to it.
UNWIND [
  ['Image', EXISTS { (:Image) }], ['Entity', EXISTS { (:Entity) }], ['Concept', EXISTS { (:Concept) }],
  ['Dataset', EXISTS { (:Dataset) }], ['Decision', EXISTS { (:Decision) }]
] AS use
WITH use
WHERE use[1] AND NOT EXISTS { (:Sceneprobe) }
RETURN use[0]
