// Commits a load, as several statements of one transaction. The data sets named in $dropped become drafts, and the
// drafts whose first ids are in $loaded become data sets. The IS_A edges in $unlinked are deleted, those in $linked are
// created or updated, and the $decisions are stored.
MATCH (d:Dataset)
WHERE d.name IN $dropped AND d.first_id IS NOT NULL
REMOVE d:Dataset
SET d:SceneprobeDraft;

MATCH (d:SceneprobeDraft)
WHERE d.first_id IN $loaded
REMOVE d:SceneprobeDraft
SET d:Dataset;

UNWIND $unlinked AS row
MATCH (:Concept {name: row.subject})-[r:IS_A]->(:Concept {name: row.object})
DELETE r;

UNWIND $linked AS row
MATCH (a:Concept {name: row.subject}), (b:Concept {name: row.object})
MERGE (a)-[r:IS_A]->(b)
SET r.datasets = row.datasets;

UNWIND $decisions AS row
MERGE (d:Decision {uuid: row.id})
SET d.time = row.time, d.body = row.body, d.applied = row.applied
