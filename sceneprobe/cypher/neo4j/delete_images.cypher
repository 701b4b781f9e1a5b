// Deletes up to $amount images of the draft whose ids start at $first, with their entities and phrases. Returns how
// many images it deleted.
MATCH (:SceneprobeDraft {first_id: $first})-[:CONTAINS]->(i:Image)
WITH i LIMIT $amount
WITH collect(i) AS images
CALL (images) {
  UNWIND images AS i
  MATCH (i)-[:DEPICTS]->(e:Entity)
  DETACH DELETE e
}
FOREACH (i IN images | DETACH DELETE i)
RETURN size(images)
