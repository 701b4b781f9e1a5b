"""The regular rules of English for articles, numbers, plurals and -ing forms. Exceptions are in the lexicon's files."""

import re

_SMALL_NUMBERS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
)  # fmt: skip
# Each plural ending, with the singular's. Only some stems take "es", or "skies" would be skis and "cubes" cubs.
_PLURAL_ENDINGS = (
    ("s", ""), *((f"{stem}es", stem) for stem in ("s", "x", "z", "ch", "sh", "o")), ("ies", "y"), ("lves", "lf"),
    ("ives", "ife"), ("men", "man"),
)  # fmt: skip
_VOWEL_SOUND = re.compile(
    r"(?!uni(?![nmd])|u[bkrst][aeiou]|u[fs][ob]|u\b|eu|ewe|one\b|once\b)[aeiouéè]"
    r"|hour|honest|honou?r|heir"
    r"|[fhlmnrsx](?![a-z])|(?:suv|lcd|led|rv|mp|hd|sd|xl|lg|hp|nyc|nba|nfl)(?![a-z])"  # read letter by letter
    r"|8|1[18](?!\d)",
    re.IGNORECASE,
)


def indefinite(words: str) -> str:
    """Puts "a" or "an" before the words, by their sound: "an hour", "a unicorn", "an LED"."""
    is_spelt_out = re.match(r"[A-Z]{2,4}\b", words)
    is_vowel = words[0] in "AEFHILMNORSX" if is_spelt_out else _VOWEL_SOUND.match(words)
    return f"{'an' if is_vowel else 'a'} {words}"


def number_word(n: int) -> str:
    """The number as people write it: in words up to twenty, and then in digits."""
    return _SMALL_NUMBERS[n] if 0 <= n < len(_SMALL_NUMBERS) else str(n)


def parse_number(word: str) -> int | None:
    if word in _SMALL_NUMBERS:
        return _SMALL_NUMBERS.index(word)
    return int(word) if re.fullmatch("[0-9]{1,9}", word) else None


def regular_plural(word: str) -> str:
    if word.endswith("fish"):
        return word
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def singular_candidates(word: str) -> list[str]:
    """The words that `word` might be the plural of. The caller checks which of them exists."""
    if word.endswith("ss") or not word.endswith(("s", "men")):
        return []
    return [word.removesuffix(old) + new for old, new in _PLURAL_ENDINGS if word.endswith(old)]


def guessed_singular(word: str) -> str:
    """The singular of a word that the lexicon lacks. The word stays as it is unless it looks like an English plural."""
    if not re.fullmatch("[a-z-]{2,}[^siu]s", word):
        return word
    if re.search("(ss|x|zz|ch|sh)es$", word):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def ing_candidates(verb: str) -> list[str]:
    """The possible -ing forms of a verb in its base, -s or -ed form. The caller checks which of them exists."""
    endings = (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", ""))
    stems = [verb.removesuffix(old) + new for old, new in endings if verb.endswith(old)]
    return [form + "ing" for stem in stems for form in (stem + stem[-1:], stem, stem.removesuffix("e"))]
