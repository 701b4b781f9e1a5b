// Which of $values are the keys of images, and which of entities.
UNWIND $values AS value
MATCH (i:Image {key: value})
RETURN 'images' AS kind, i.key AS key
UNION ALL
UNWIND $values AS value
MATCH (e:Entity {key: value})
RETURN 'entities' AS kind, e.key AS key
