"""Random choices that stay the same when other parts of the graph change."""

import xxhash


def stable_random(*parts: object) -> int:
    """A 64-bit number that looks random, and depends only on the `parts`.

    A random generator's next number depends on all earlier draws, so one rejected phrase would reshuffle a whole exam.
    """
    return xxhash.xxh3_64_intdigest("\n".join(map(str, parts)).encode())
