// The keys of the images whose ids are among $values.
UNWIND $values AS value
MATCH (i:Image {id: value})
RETURN 'images' AS kind, i.key AS key
