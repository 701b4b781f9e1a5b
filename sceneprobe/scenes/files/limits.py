"""The largest input that an import accepts. Every limit is far above what the public data sets need."""

from typing import Annotated

import msgspec

FILE_BYTES = 16 << 30  # Visual Genome's largest file has 2.6 GB
RECORD_BYTES = 32 << 20  # the size of what one file says about one image
ENTITIES = 10_000  # the most entities in one image
PHRASES = 50_000  # the most phrases about one image, attributes included
NAME_LENGTH = 1_000  # the most characters in the name of an image, an entity, an attribute or a predicate
COORDINATE = 10_000_000

EXPANSION = 200  # An archive may expand to this many times its size. Real annotations expand 5 to 40 times.
FREE_EXPANSION_BYTES = 64 << 20  # what any archive may expand to, however small it is
ARCHIVE_MEMBERS = 2_000_000
ARCHIVE_DEPTH = 2  # The most levels of nested archives. A .json.gz in a .zip has two.

# The type to which msgspec decodes a coordinate. Its bounds also keep out NaN and infinity.
Coordinate = Annotated[float, msgspec.Meta(ge=-COORDINATE, le=COORDINATE)]
