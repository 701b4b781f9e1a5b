// The images with an accepted relation $subject $predicate $object, such as man, wearing, hat. A noun also matches its
// narrower kinds ('animal' matches a dog), and '' matches anything.
// Rows: key.
MATCH (i:Image)-[:DEPICTS]->(s:Entity)-[r:RELATION]->(o:Entity)
WHERE r.predicate = $predicate AND r.status = 'accepted' AND s.status = 'accepted' AND o.status = 'accepted'
  AND ($subject = '' OR s.name = $subject
    OR EXISTS { MATCH (s)-[:INSTANCE_OF]->(:Concept)-[:IS_A]->(a:Concept) WHERE a.name = $subject })
  AND ($object = '' OR o.name = $object
    OR EXISTS { MATCH (o)-[:INSTANCE_OF]->(:Concept)-[:IS_A]->(b:Concept) WHERE b.name = $object })
RETURN DISTINCT i.key AS key
