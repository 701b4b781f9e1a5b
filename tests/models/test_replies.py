import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sceneprobe.models.replies import are_probabilities, margin_of_reply, margins_of_probabilities, verdict_of

YES = [
    "Yes",
    " yes.",
    "**Yes**",
    "YES, it is black",
    "The answer is yes",
    "Answer: Yes.",
    "True",
    "Yes, there is no dog.",
]
NO = ["No.", "no", "No, it is not.", "No it isn't", "The statement is false.", "<think>Yes, hmm.</think>\nNo", '"No"']
NEITHER = [
    "",
    "maybe",
    "I don't know",
    "Yes and no",
    "yes/no",
    "Nothing",
    "No one can tell.",
    "There is no way to tell.",
    "<think>yes",
    "Yesterday",
    "I can't say whether the statement is true.",
    "Yes. The answer is no.",
    "Answer yes or no.",
    "It is hard to say yes.",
    "If the dog is black, yes.",
    "I don't think the statement is true.",
    "The first part of the statement is true, but the dog is white.",
    "The color is correct, but it is a cat.",
    "No-hardhat workers are visible.",
    "Is the answer yes?",
    'The sign reads "Turn left, no, right".',
    "[THINK]The answer is yes.",
    '{"answer": "unsure"}',
]


def test_replies_are_read_as_a_person_would():
    assert {reply: margin_of_reply(reply) for reply in YES + NO} == dict.fromkeys(YES, 1) | dict.fromkeys(NO, -1)
    assert [reply for reply in NEITHER if not math.isnan(margin_of_reply(reply))] == []


FORMS = [
    "<|begin_of_box|>{word}<|end_of_box|>",
    "<think>{other}, I think.</think><answer>There is a dog. <|begin_of_box|>{word}<|end_of_box|>.</answer>",
    "<answer>{word}</answer>",
    "{other}, at first sight. But then:\n$\\boxed{{\\text{{{word}}}}}$",
    '{{"answer": "{word}"}}',
    '```json\n{{"reason": "{other}, there is a cat.", "answer": {truth}, "sure": {lie}}}\n```',
    "{{'answer': '{word}'}}",
    "Based on the image, {word}.",
    "Looking at the picture, {word}, as far as I can see.",
    "The dog is there.\n\n{word}",
    "The dog is there.\n\n**Answer:** {word}",
    "{other}, it seems so.\nFinal answer: {word}",
    "Assistant: {word}",
    "User: Is this statement true of the image? Answer yes or no.\nThe dog is black.\nAssistant: {word}.",
    'The statement "No, there is no dog." is {truth}.',
    "The statement that there is not a dog is **{truth}** because of its ears.",
    "The statement is not {lie} of the image.",
    "That isn't {lie}.",
    "I cannot see a cat, so the answer is {word}.",
    "I would say {word}.",
    "{other}, at first it looks like a cat. The answer is {other}.\n</think>\n\n{word}",
    "◁think▷{other}.◁/think▷{word}",
    "[THINK]{other}.[/THINK]{word}",
    "<|channel|>analysis<|message|>{other}.<|end|><|start|>assistant<|channel|>final<|message|>{word}",
    "İİ: {word}<|im_end|>",
    '"{word}, it is."',
    "- {word} - see the left",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_verdict_is_found_whatever_surrounds_it(form):
    yes = form.format(word="Yes", other="No", truth="true", lie="false")
    no = form.format(word="No", other="Yes", truth="false", lie="true")
    assert (margin_of_reply(yes), margin_of_reply(no)) == (1, -1)
    verdict = verdict_of(no)
    assert no[verdict.start :].lower().startswith(verdict.word)


@given(st.lists(st.sampled_from([*YES, *NO, *NEITHER, "\n"])).map(" ".join), st.sampled_from(["Yes", "No"]))
def test_nothing_in_a_thought_changes_the_verdict_after_it(thought, word):
    assert margin_of_reply(f"{thought}</think>{word}") == (1 if word == "Yes" else -1)


def test_numbers_from_0_to_1_are_probabilities_or_labels():
    shares, labels = np.array([0.9, 0.5, np.nan, 0]), np.array([1.0, 0.0])
    assert margins_of_probabilities(shares) == pytest.approx([math.log(9), 0, np.nan, -69.08], 1e-3, nan_ok=True)
    assert margins_of_probabilities(labels).tolist() == [1, -1]
    assert [are_probabilities(np.array(values)) for values in (shares, labels, [0.9, -0.1], [0.2, 3], [1, 1])] == [
        True, True, False, False, False,
    ]  # fmt: skip
    assert are_probabilities(np.array([0.2, 0.2])) and not are_probabilities(np.zeros(2))
