// Creates the constraints and indexes. The statements are run one at a time. Keys and ids get no uniqueness constraint,
// since the old and the new version of a data set exist side by side while it is being replaced.
CREATE CONSTRAINT sceneprobe_lock IF NOT EXISTS FOR (n:SceneprobeLock) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT sceneprobe_concept IF NOT EXISTS FOR (n:Concept) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT sceneprobe_decision IF NOT EXISTS FOR (n:Decision) REQUIRE n.uuid IS UNIQUE;
CREATE INDEX sceneprobe_image_id IF NOT EXISTS FOR (n:Image) ON (n.id);
CREATE INDEX sceneprobe_image_key IF NOT EXISTS FOR (n:Image) ON (n.key);
CREATE INDEX sceneprobe_image_salt IF NOT EXISTS FOR (n:Image) ON (n.salt);
CREATE INDEX sceneprobe_entity_id IF NOT EXISTS FOR (n:Entity) ON (n.id);
CREATE INDEX sceneprobe_entity_key IF NOT EXISTS FOR (n:Entity) ON (n.key);
CREATE INDEX sceneprobe_entity_salt IF NOT EXISTS FOR (n:Entity) ON (n.salt);
CREATE INDEX sceneprobe_entity_round IF NOT EXISTS FOR (n:Entity) ON (n.round);
CREATE INDEX sceneprobe_relation_round IF NOT EXISTS FOR ()-[r:RELATION]-() ON (r.round);
CREATE INDEX sceneprobe_attribute_round IF NOT EXISTS FOR ()-[r:ATTRIBUTE]-() ON (r.round);
CREATE INDEX sceneprobe_scene_round IF NOT EXISTS FOR ()-[r:SCENE]-() ON (r.round);
CALL db.awaitIndexes(3600)
