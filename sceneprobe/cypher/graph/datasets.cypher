// Every data set, with the fields of graphdb.datasets.Dataset.
MATCH (d:Dataset)
WHERE d.first_id IS NOT NULL
RETURN d.name AS name, d.format AS format, d.files AS files, d.images AS images, d.exhaustive AS exhaustive,
       d.fingerprint AS fingerprint, d.lexicon AS lexicon, d.extension AS extension, d.image_count AS image_count,
       d.entity_count AS entity_count, d.phrase_count AS phrase_count, d.tally AS tally, d.loaded AS loaded,
       d.first_id AS first_id, coalesce(d.segmented, '') AS segmented
