// The nouns that are completely marked in single ones of those images, by a person's word or the annotation file's.
MATCH (i:Image)-[:COMPLETE_FOR]->(c:Concept)
WHERE i.dataset = $dataset AND ($all = 1 OR i.id IN $images)
RETURN i.id AS id, c.name AS noun
