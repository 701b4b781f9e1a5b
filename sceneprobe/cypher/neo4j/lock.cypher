// Takes the writer's lock. The transaction is never committed, but while it is open, the uniqueness constraint makes
// any other transaction that runs this query wait.
CREATE (:SceneprobeLock {id: 1})
