"""The largest input that an import accepts. Every limit is far above what the public data sets need."""

from typing import Annotated

import msgspec

FILE_BYTES = 16 << 30  # Visual Genome's largest file has 2.6 GB
RECORD_BYTES = 32 << 20  # what one file says of one image
ENTITIES = 10_000  # of one image
PHRASES = 50_000  # of one image, attributes included
NAME_LENGTH = 1_000  # of an image, an entity, an attribute or a predicate
COORDINATE = 10_000_000

EXPANSION = 200  # An archive may expand to this many times its size. Real annotations expand 5 to 40 times.
FREE_EXPANSION_BYTES = 64 << 20  # what any archive may expand to, however small it is
ARCHIVE_MEMBERS = 2_000_000
ARCHIVE_DEPTH = 2  # a .json.gz in a .zip

# The type of a coordinate in a JSON shape. Its bounds also keep out NaN and infinity.
Coordinate = Annotated[float, msgspec.Meta(ge=-COORDINATE, le=COORDINATE)]
