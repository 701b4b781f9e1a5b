// Small things: under 2% of the picture
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
WHERE 50 * e.w * e.h < i.width * i.height
RETURN e
