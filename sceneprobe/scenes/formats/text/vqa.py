"""Reads VQA v2 and Visual7W, which have questions about images and people's answers.

A question is used if enough people agree on the answer, and one phrase keeps the whole meaning of both. "What color is
the bus? Red." becomes (bus, is, red). `language.questions` knows the forms of question.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import msgspec
from msgspec import Raw

from sceneprobe.language.lexicon import Lexicon, shipped_lexicon
from sceneprobe.language.questions import AnswerPhrase, Mention, parse_question
from sceneprobe.scenes.files.input_file import InputFile, opens_with
from sceneprobe.scenes.formats.format import Format, Id, ImageEntry
from sceneprobe.scenes.scene import Assertion, Entity, Scene, Source

AGREEMENT = 0.8  # the share of the people who answered that must agree
VQA_TITLE, VISUAL7W_TITLE = "VQA v2", "Visual7W"


class VqaQuestion(msgspec.Struct, gc=False):
    question_id: Id
    question: str


class VqaAnswer(msgspec.Struct, gc=False):
    answer: Id


class VqaAnnotation(msgspec.Struct, gc=False):
    question_id: Id
    image_id: Id
    answers: list[VqaAnswer] = []
    multiple_choice_answer: Id = ""


class Visual7wPair(msgspec.Struct, gc=False):
    question: str
    answer: Id  # in the "pointing" file, the id of a box


class Visual7wImage(msgspec.Struct, gc=False):
    image_id: Id
    qa_pairs: list[Visual7wPair] = []


class AnsweredQuestion(NamedTuple):
    image: str
    question: str
    answer: str  # the data set's own choice among the replies
    replies: Sequence[str]  # each person's answer
    title: str  # the data set's title, which is stored as the source of the phrase
    file: InputFile
    subset: str = ""


class AgreedPhrase(NamedTuple):
    """The phrase that enough people's answers to a question state."""

    reading: AnswerPhrase
    share: float  # the share of the people who answered that agree
    question: str


def _has_answers(file: InputFile) -> bool:
    return opens_with(file.members.get("annotations"), "question_id")


def _has_pairs(file: InputFile) -> bool:
    return opens_with(file.members.get("images"), "qa_pairs")


def _has_questions(file: InputFile) -> bool:
    return opens_with(file.members.get("questions"), "question_id") and not _has_answers(file)


def answered_questions(files: list[InputFile]) -> Iterator[AnsweredQuestion]:
    """Yields every answered question in VQA's and Visual7W's files. Other files are ignored."""
    lists = (file.member("questions", list[VqaQuestion]) for file in files if "questions" in file.members)
    questions = {str(each.question_id): each.question.strip() for found in lists for each in found}
    for file in files:
        if _has_pairs(file):
            for image in file.member("images", list[Visual7wImage]):
                for pair in image.qa_pairs:
                    answer = str(pair.answer)
                    yield AnsweredQuestion(
                        str(image.image_id), pair.question.strip(), answer, [answer], VISUAL7W_TITLE, file
                    )
        elif _has_answers(file):
            yield from _vqa_answers(file, questions)


def _vqa_answers(file: InputFile, questions: dict[str, str]) -> Iterator[AnsweredQuestion]:
    joined = False
    for number, item in enumerate(file.member("annotations", list[Raw])):
        each: VqaAnnotation = file.record(item, VqaAnnotation, f"annotations[{number}]")
        if question := questions.get(str(each.question_id)):
            joined, answer = True, str(each.multiple_choice_answer)
            replies = [str(reply.answer) for reply in each.answers] or [answer]
            yield AnsweredQuestion(str(each.image_id), question, answer, replies, VQA_TITLE, file)
    if not joined:
        raise file.error("VQA's answers need their questions. Put the questions file beside this one, or name both.")


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    return answered_entries(answered_questions(files), files[0], source)


def answered_entries(questions: Iterable[AnsweredQuestion], file: InputFile, source: Source) -> Iterator[ImageEntry]:
    """Yields an entry for each image with a usable answer. The notes count the questions used and skipped."""
    earlier = source.notes.copy()
    source.may_be_exhaustive, source.marking = False, "answers say only what somebody asked"
    lexicon = shipped_lexicon()
    understand = cache(partial(parse_question, lexicon=lexicon))
    images: dict[tuple[str, str, str], list[AgreedPhrase]] = defaultdict(list)
    homes: dict[tuple[str, str, str], InputFile] = {}
    for each in questions:
        if not (question := understand(each.question)):
            source.notes["skipped questions whose whole meaning no phrase keeps"] += 1
            continue
        votes: Counter[AnswerPhrase | None] = Counter()
        for reply, people in Counter(each.replies).items():
            votes[question.reading(reply, lexicon)] += people
        reading, people = _most_agreed(votes, lexicon)
        if people < AGREEMENT * len(each.replies):
            source.notes["skipped questions on which fewer than 8 in 10 people agree"] += 1
        elif reading is None:
            source.notes["skipped answers that state no single phrase"] += 1
        else:
            key = each.title, each.subset, each.image
            images[key].append(AgreedPhrase(reading, people / len(each.replies), each.question))
            homes.setdefault(key, each.file)
    used, skipped = sum(map(len, images.values())), source.notes - earlier
    if not images:
        reasons = "".join(f" It {note}: {count:,}." for note, count in skipped.items())
        raise file.error(f"no answer in it can be stored as a phrase.{reasons}")
    source.notes[f"questions were used, of {used + skipped.total():,}"] += used
    for (title, subset, image), agreed in images.items():
        # VQA's images get the names that COCO 2017 gives them. Visual7W's keep their Visual Genome ids.
        name = image.zfill(12) if title == VQA_TITLE and image.isdigit() else image
        scene = partial(_scene, name, agreed, title, source)
        yield ImageEntry(name, homes[title, subset, image], scene, by_number=name.isdigit(), subset=subset)


def _most_agreed(votes: Counter[AnswerPhrase | None], lexicon: Lexicon) -> tuple[AnswerPhrase | None, int]:
    """The phrase with the most votes, and their number. A vote for "navy" also counts for "blue"."""
    support = votes.copy()
    for reading, people in votes.items():
        while reading and reading.holds and (broader := _broader(reading, lexicon)):
            reading = reading._replace(object=broader)
            if reading in votes:
                support[reading] += people
    return support.most_common(1)[0]


def _broader(reading: AnswerPhrase, lexicon: Lexicon) -> str | None:
    """The broader color, shape or material that the phrase's value implies, if any.

    Other values are not broadened: if people answer "kitchen", the phrase should not be only "indoors".
    """
    value = reading.object
    is_look = isinstance(value, str) and lexicon.value(value).category in ("color", "shape", "material")
    return lexicon.implied_value(str(value)) if is_look else None


def _scene(name: str, agreed: list[AgreedPhrase], title: str, source: Source) -> Scene:
    """The scene of one image's phrases, without those that contradict each other."""
    lexicon = shipped_lexicon()
    clashing = {each for pair in combinations(agreed, 2) if _clash(*pair, lexicon) for each in pair}
    if clashing:
        source.notes["skipped answers that disagree with another about the same image"] += len(clashing)
    entities: dict[Mention, Entity] = {}
    assertions: list[Assertion] = []

    def id_of(thing: Mention, question: str) -> str:
        if thing not in entities:
            noun = lexicon.noun(thing.noun)
            entity = entities[thing] = Entity(str(len(entities)), noun.plural if thing.plural else noun.name)
            entity.group, entity.origin, entity.source = thing.plural, "answered", title
            if thing.owner:
                owner, predicate = id_of(thing.owner, question), "wearing" if noun.kind == "clothing" else "has"
                assertions.append(Assertion(owner, predicate, None, entity.id, None, 1.0, "answered", title, question))
        return entities[thing].id

    for (subject, predicate, object, holds, amount), share, question in (a for a in agreed if a not in clashing):
        start = id_of(subject, question) if subject else None
        word, end = (None, id_of(object, question)) if isinstance(object, Mention) else (object, None)
        support = share if holds else round(1 - share, 6)
        assertions.append(Assertion(start, predicate, word, end, amount, support, "answered", title, question))
    return Scene(name, list(entities.values()), [], assertions=assertions)


def _clash(one: AgreedPhrase, other: AgreedPhrase, lexicon: Lexicon) -> bool:
    """True if the two phrases can't both be right. Usually "the dog" is then a different dog in each question."""
    a, b = one.reading, other.reading
    if a[:3] == b[:3]:
        return a != b
    if a.subject == b.subject and isinstance(a.object, str) and isinstance(b.object, str) and a[1] == b[1] == "is":
        if a.holds == b.holds:
            return a.holds and lexicon.excludes(a.object, b.object)
        stated, denied = (a.object, b.object) if a.holds else (b.object, a.object)
        return lexicon.implied_value(stated) == denied
    return _miscounts(a, b) or _miscounts(b, a)


def _miscounts(whole: AnswerPhrase, other: AnswerPhrase) -> bool:
    """True if `whole` contradicts `other` about how many of a thing there are.

    Either it says that there is no dog while `other` is about a dog, or it counts several while `other` says "the dog".
    """
    things = [end for end in (other.subject, other.object) if isinstance(end, Mention)]
    things += [thing.owner for thing in things if thing.owner]
    if whole.predicate == "contains" and not whole.holds:
        return (other.predicate, other.object) == ("counts", whole.object) or whole.object in [t.noun for t in things]
    return (whole.amount or 0) > 1 and Mention(str(whole.object)) in things


VQA = Format("vqa", _has_answers, read, _has_questions, shares_folder=True)
VISUAL7W = Format("visual7w", _has_pairs, read, shares_folder=True)
