// Deletes the emptied drafts and the concepts that nothing uses any more, and lets readers in again.
CALL () {
  MATCH (d:SceneprobeDraft)
  DETACH DELETE d
}
CALL () {
  MATCH (c:SceneprobeOwned)
  WHERE NOT EXISTS { (c)--() }
  DELETE c
}
MATCH (s:Sceneprobe)
REMOVE s.pending
