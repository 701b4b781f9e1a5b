// Removes every declaration that a noun is completely marked, in the $images (ids).
MATCH (i:Image)-[said:COMPLETE_FOR]->(:Concept)
WHERE i.id IN $images
DELETE said
