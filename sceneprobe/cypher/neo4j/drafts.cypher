// Each draft's first id, and about how many nodes and edges one of its images has.
MATCH (d:SceneprobeDraft)
RETURN d.first_id, 2 + (3 * d.entity_count + d.phrase_count) / d.image_count
