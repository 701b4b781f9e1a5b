// Records the $checksum of all that `segment` has added to the data set $name.
MATCH (d:Dataset {name: $name})
SET d.segmented = $checksum
