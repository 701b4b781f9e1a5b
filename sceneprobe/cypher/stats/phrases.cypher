// Counts the phrases that people and models have added or changed since the import, by their labels and status.
MATCH ()-[r:RELATION]->()
WHERE r.round IS NOT NULL
RETURN r.category AS category, r.form AS form, r.level AS level, r.combination AS combination, r.origin AS origin,
       r.status AS status, r.id % 65536 < 32768 AS imported, r.confidence AS confidence, count(*) AS amount
UNION ALL
MATCH ()-[r:ATTRIBUTE]->()
WHERE r.round IS NOT NULL
RETURN r.category AS category, r.form AS form, r.level AS level, r.combination AS combination, r.origin AS origin,
       r.status AS status, r.id % 65536 < 32768 AS imported, r.confidence AS confidence, count(*) AS amount
UNION ALL
MATCH ()-[r:SCENE]->()
WHERE r.round IS NOT NULL
RETURN r.category AS category, r.form AS form, r.level AS level, r.combination AS combination, r.origin AS origin,
       r.status AS status, r.id % 65536 < 32768 AS imported, r.confidence AS confidence, count(*) AS amount
