// Never committed. The uniqueness constraint makes a second transaction wait until this one has ended.
CREATE (:SceneprobeLock {id: 1})
