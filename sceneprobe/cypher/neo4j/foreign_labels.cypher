// Which of our labels are in use in a database that we have never written to.
UNWIND [
  ['Image', EXISTS { (:Image) }], ['Entity', EXISTS { (:Entity) }], ['Concept', EXISTS { (:Concept) }],
  ['Dataset', EXISTS { (:Dataset) }], ['Decision', EXISTS { (:Decision) }]
] AS use
WITH use
WHERE use[1] AND NOT EXISTS { (:Sceneprobe) }
RETURN use[0]
