"""Splits questions and free-text answers into words, and finds the things and values that they name."""

import re
from collections.abc import Collection, Sequence

from sceneprobe.language.inflection import number_word
from sceneprobe.language.lexicon import Lexicon

LONGEST_VALUE = 3  # in words
LONGEST_ANSWER = 12  # in words

_WORD = re.compile(r"'s\b|\w+(?:[:-]\w+)*")
_DIGITS = {number_word(number): str(number) for number in range(11)}


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


_DOUBTS = frozenset(words_of("no not nothing none nobody unknown unsure unclear cannot cant dont maybe or idk dunno"))
# Words that are never part of a thing's name in a question. The lexicon knows some of them as nouns ("can", "photo").
# It ignores others in front of a noun, so that it would take all of "the dog" for the name.
_NOT_THINGS = frozenset(
    words_of("a an the this that these those his her its their many can does or and picture photo image shot good well")
)
# Words that may follow a yes or no without adding anything, as in "Yes, there is".
_ECHOES = frozenset(words_of("there it they he she this that is are was does do a an the 's visible present indeed"))
_DENIALS = frozenset(words_of("no not any isn aren doesn don t"))
_IN_THE_PICTURE = re.compile(r"\b(visible |shown )?in (the|this) (image|picture|photo(graph)?|scene)\b")
_QUESTION_MARKER = re.compile(r"^(question:|q:|<vqa>|answer en\b)\s*", re.IGNORECASE)
# A sentence that only says how to answer, such as "Answer the question using a single word or phrase."
_INSTRUCTION = re.compile(
    r"(short )?answer:|(please |just |only ){0,2}(answer|reply|respond|give|provide|keep|use|be)\b.{0,80}"
    r"\b(words?|phrase|brief(ly)?|short(ly)?|concise(ly)?|directly|yes\W+(or\W+)?no|number|integer)\b.{0,40}",
    re.IGNORECASE,
)


def is_doubtful(reply: str) -> bool:
    """True if the reply denies or hedges: "not red", "red or pink", "I can't tell"."""
    words = words_of(reply)
    # `words_of` splits "can't" into "can t", and "N/A" into "n a". The "n t" in "green t shirt" is no denial.
    return not _DOUBTS.isdisjoint(words) or re.search(r"n t\b(?![ -]shirt)|^n a$", " ".join(words)) is not None


def plain_answer(text: str) -> str:
    """Normalises an answer as the VQA benchmark does: "A dog." becomes "dog", and "Two" becomes "2"."""
    answer = " ".join(word for word in words_of(text) if word not in ("a", "an", "the"))
    return _DIGITS.get(answer, answer)


def bare_question(prompt: str) -> str | None:
    """The question in a prompt, without any instruction on how to answer. None unless exactly one sentence is left."""
    sentences = [each for each in re.split(r"(?<=[.?!])\s+|\n", prompt) if each.strip()]
    asked = [each for each in map(str.strip, sentences) if each.endswith("?") or not _INSTRUCTION.fullmatch(each)]
    return _QUESTION_MARKER.sub("", asked[0]) if len(asked) == 1 else None


def short_answer(reply: str, question: str) -> str:
    """Shortens a yes or no that goes on only to repeat the question: "Yes, there is a dog." becomes "yes".

    Any other reply is returned as its words in lower case, or as "" if it has more than LONGEST_ANSWER of them.
    """
    words = words_of(_IN_THE_PICTURE.sub("", reply.lower()))
    if len(words) > LONGEST_ANSWER:
        return ""
    verdict, *rest = words or [""]
    echoes = {*words_of(question), *_ECHOES, *(_DENIALS if verdict == "no" else ())}
    # A reply that adds anything is kept whole: to "Is there a dog?", the reply "No, there are two" is not a plain no.
    is_echo = verdict in ("yes", "no") and re.match(r"\W*\w+\s*[,.!]", reply) and echoes.issuperset(rest)
    return verdict if is_echo else " ".join(words)


def values_in(reply: str, categories: Collection[str], noun: str | None, lexicon: Lexicon) -> list[str]:
    """The values of these categories in a reply about `noun`: "The bus is red and white." gives red and white.

    A doubtful reply gives none.
    """
    words = words_of(reply)
    if is_doubtful(reply):
        return []
    if noun and len(words) > 1:
        words = [word for word in words if word not in noun.split()]  # so that "the orange is green" gives only green
    found, start = [], 0
    while start < len(words):
        lengths = range(min(LONGEST_VALUE, len(words) - start), 0, -1)
        spans = ((n, lexicon.value(lexicon.parse_value(" ".join(words[start : start + n])))) for n in lengths)
        length, value = next(((n, v.name) for n, v in spans if v.known and v.category in categories), (1, ""))
        found.append(value)
        start += length
    return [value for value in dict.fromkeys(found) if value]


def things_in(reply: str, noun: str, lexicon: Lexicon) -> list[str]:
    """The other things that a reply about `noun` names, except body parts. A doubtful reply gives none."""
    if is_doubtful(reply):
        return []
    things = (name for name in things_named(reply, lexicon) if lexicon.noun(name).kind != "body part")
    return [name for name in dict.fromkeys(things) if not lexicon.could_be_same(name, noun)]


def things_named(text: str, lexicon: Lexicon) -> list[str]:
    return [noun for noun, _ in noun_spans(words_of(text), lexicon)]


def noun_spans(words: Sequence[str], lexicon: Lexicon) -> list[tuple[str, slice]]:
    """The nouns of things among the words, each with its slice of them. "Tennis racket" is one noun."""
    spans, start = [], 0
    while start < len(words):
        for span in (slice(start, start + 2), slice(start, start + 1)):
            if noun := _thing(" ".join(words[span]), lexicon):
                spans.append((noun, span))
                break
        start = span.stop
    return spans


def _thing(text: str, lexicon: Lexicon) -> str | None:
    """The lexicon's noun for the text, or None if the text could also be a value or a predicate.

    A noun that is unknown, abstract or vague ("thing", "food") gives None too.
    """
    name, _, values = lexicon.parse_noun(text)
    noun = lexicon.noun(name)
    other_use = not _NOT_THINGS.isdisjoint([name, *text.split()]) or lexicon.value(text).known
    if values or other_use or lexicon.predicate(text).known:
        return None
    return name if noun.known and not noun.names_nothing_definite else None
