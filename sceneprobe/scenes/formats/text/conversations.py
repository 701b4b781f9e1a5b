"""Reads chats about images, such as LLaVA's training data, and tables of an image, a question and its answer.

Only a question with a short answer can become a phrase. This module extracts those, and `vqa` interprets them.
"""

import binascii
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.answers import bare_question, short_answer
from sceneprobe.scenes.files.columnar import EmbeddedImage, name_by_content
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import Header, Record, header_of, records_of, structured_cell
from sceneprobe.scenes.formats.format import Format, ImageEntry
from sceneprobe.scenes.formats.text.vqa import AnsweredQuestion, answered_entries
from sceneprobe.scenes.image_files.folders import split_of
from sceneprobe.scenes.scene import Source

TITLE = "conversations"  # the stored source of this format's phrases, by which reports list their statements separately
TURN_COLUMNS = ("conversations", "conversation", "messages", "texts")
QUESTION_COLUMNS = ("question", "prefix", "query", "prompt", "instruction")
ANSWER_COLUMNS = ("answers", "answer", "multiplechoiceanswer", "suffix", "response", "output", "label")
EXPECTED = {"image", *TURN_COLUMNS, *QUESTION_COLUMNS, *ANSWER_COLUMNS}
ASKERS, ANSWERERS = ("human", "user"), ("gpt", "assistant", "model")
OTHER_ROLES = ("system", "developer", "tool", "function", "function_call", "tool_call", "tool_response", "observation")
# LLaVA's `<image>`, and Qwen's `Picture 1: <img>path</img>`.
IMAGE_TAG = re.compile(r"(?:Picture \d+: *)?<img>(.*?)</img>|<\|?image(?:_\d+)?\|?>")
DATA_URL = re.compile(r"data:[^,]*;base64,")


class Conversation(NamedTuple):
    images: list[str]  # paths, addresses or data URLs
    exchanges: list[tuple[str, list[str]]]  # each question, with the answer of each person who gave one


def _question_column(header: Header, file: InputFile) -> str | None:
    """The column of questions. POPE and others call it `text`, which counts only if its cells have question marks."""
    if found := next((column for column in QUESTION_COLUMNS if column in header.columns), None):
        return found
    with suppress(SceneprobeError):
        rows = list(islice(records_of(file, header), 5)) if "caption" in header.columns else []
        return "caption" if rows and all("?" in str(row["caption"]) for row in rows) else None
    return None


def recognises(file: InputFile) -> bool:
    header = header_of(file, EXPECTED)
    columns = set(header.columns)
    if not columns.isdisjoint(TURN_COLUMNS[:3]) and (not header.line or "image" in columns):
        return True
    if columns.isdisjoint(("image", "images")) or "predicate" in columns:
        return False
    has_turns = "texts" in columns and not header.line and "assistant" in str(next(records_of(file, header))["texts"])
    return has_turns or (not columns.isdisjoint(ANSWER_COLUMNS) and _question_column(header, file) is not None)


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    embedded: set[str] = set()
    for entry in answered_entries(_answered(files, embedded, source), files[0], source):
        entry.is_embedded = entry.image in embedded
        yield entry


def embedded_images(file: InputFile) -> Iterator[EmbeddedImage]:
    """Yields the images that are written into the file as data URLs."""
    for record, conversation in _conversations(file):
        if len(conversation.images) == 1 and (content := _embedded(conversation.images[0], record)):
            yield name_by_content(content), content


def _answered(files: list[InputFile], embedded: set[str], source: Source) -> Iterator[AnsweredQuestion]:
    """Yields the questions about one image that have a short answer.

    Adds the names of embedded images to `embedded`.
    """
    for file in files:
        for record, (images, exchanges) in _conversations(file):
            if len(images) != 1:
                which = "several images" if images else "no image"
                source.notes[f"skipped questions about {which}"] += len(exchanges)
                continue
            image = images[0]
            if content := _embedded(image, record):
                embedded.add(image := name_by_content(content))
            elif re.match("https?://", image):
                image = image.partition("?")[0].partition("://")[2]
            subset = split_of(str(record["split"] or ""))
            for prompt, replies in exchanges:
                question = bare_question(prompt)
                answers = [short_answer(reply, question or "") for reply in replies]
                if not any(replies):
                    source.notes["skipped questions that have no answer"] += 1
                elif not any(answers):
                    source.notes["skipped questions whose answer is long prose"] += 1
                elif question is None:
                    source.notes["skipped prompts that are not one question alone, with no choices or context"] += 1
                else:
                    yield AnsweredQuestion(image, question, answers[0], answers, TITLE, file, subset)


def _embedded(image: str, record: Record) -> bytes | None:
    """The image's bytes if it is a data URL, and otherwise None."""
    try:
        return b64decode(image[found.end() :]) if (found := DATA_URL.match(image)) else None
    except (binascii.Error, ValueError):
        raise record.error("its image is cut short, or is not base64.") from None


def _conversations(file: InputFile) -> Iterator[tuple[Record, Conversation]]:
    header = header_of(file, EXPECTED)
    turns = next((column for column in TURN_COLUMNS if column in header.columns), None)
    asked = "" if turns else _question_column(header, file) or ""
    for record in records_of(file, header):
        conversation = Conversation(_images_in(structured_cell(record, "images") or record["image"]), [])
        if turns:
            _add_turns(conversation, structured_cell(record, turns), record)
        else:
            answers = (
                structured_cell(record, column) for column in ANSWER_COLUMNS if record[column] not in (None, "", [])
            )
            conversation.exchanges.append((_words_in(record[asked], conversation), _replies(next(answers, ""))))
        yield record, conversation._replace(images=list(dict.fromkeys(conversation.images)))


def _images_in(value: Any) -> list[str]:
    """The paths and addresses in a cell, which may be a text, a record or a list of those."""
    if isinstance(value, dict):
        return _images_in(value.get("url") or value.get("path"))
    if isinstance(value, list):
        return [image for each in value for image in _images_in(each)]
    return [text] if value is not None and (text := str(value).strip()) else []


def _replies(value: Any) -> list[str]:
    """Each person's answer in a cell, as text."""
    if isinstance(value, list):
        return [reply for each in value for reply in _replies(each)]
    if isinstance(value, dict):
        return _replies(value.get("answer", ""))
    return [("yes" if value else "no") if isinstance(value, bool) else str(value)]


def _add_turns(conversation: Conversation, turns: Any, record: Record) -> None:
    """Pairs each of the user's turns with the reply that follows it, and adds them to the conversation."""
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise record.error('a conversation is a list of turns, each with "from" and "value" or "role" and "content".')
    prompt = ""
    for turn in turns:
        role = str(turn.get("from") or turn.get("role")).strip().lower()
        content = turn.get("value") or turn.get("content")
        if "user" in turn and "assistant" in turn:
            conversation.exchanges.append((_words_in(turn["user"], conversation), _replies(turn["assistant"])))
        elif role in ASKERS:
            prompt += f"\n{_words_in(content, conversation)}"  # The image and the question may be turns of their own.
        elif role in ANSWERERS:
            conversation.exchanges.append((prompt, [_words_in(content, conversation)]))
            prompt = ""
        elif role not in OTHER_ROLES:
            raise record.error(f'a turn is from "{role[:40]}". Call it one of: {", ".join(ASKERS + ANSWERERS)}.')
    if prompt.strip():
        conversation.exchanges.append((prompt, []))


def _words_in(content: Any, conversation: Conversation) -> str:
    """The text of a turn, which is a string or a list of parts. Any images in it are added to the conversation."""
    if isinstance(content, list):
        return "\n".join(_words_in(part, conversation) for part in content).strip()
    if isinstance(content, dict):
        conversation.images.extend(_images_in([content.get(key) for key in ("image_url", "image", "url", "path")]))
        return _words_in(content.get("text"), conversation)
    text = "" if content is None else str(content)
    conversation.images.extend(filter(None, IMAGE_TAG.findall(text)))
    return IMAGE_TAG.sub(" ", text).strip()


CONVERSATIONS = Format("conversations", recognises, read, embedded_images=embedded_images)
