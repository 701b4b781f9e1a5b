// Records where the data set $name now is: its $format, its annotation $files and its folder of $images.
MATCH (d:Dataset {name: $name})
SET d.format = $format, d.files = $files, d.images = $images
