import shutil

import pytest

from sceneprobe.language.answers import things_named
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.evaluation.judges import CategoryJudge, ImageJudge, Overlap
from sceneprobe.models.imvqg.evaluation.tables import deployment, diversity
from sceneprobe.models.imvqg.evaluation.trial import Trial
from tests.models.imvqg.toy import toy_examples

LEXICON = Lexicon()


@pytest.mark.slow
def test_overlap_is_whole_for_the_same_questions_and_bleu_counts_shared_words():
    overlap = Overlap()
    written = ["What color is the dog?", "How many buses are there?"]
    same = overlap.scores(written, written)
    assert (same["BLEU-4"], same["CIDEr"]) == pytest.approx((100, 1000))
    if shutil.which("java"):
        assert same["METEOR"] == pytest.approx(100)
    assert overlap.scores(["What color is the cat?", written[1]], written)["BLEU-1"] == pytest.approx(90)


def test_strength_counts_distinct_questions_and_inventiveness_the_unseen_ones():
    drawn = {"color": ["What color is the dog?", "What color is the cat?", "what color is the cat", "What color?"]}
    (color, _) = diversity(drawn, toy_examples()[0]).to_dict("records")
    assert color == {"category": "color", "strength": 150, "inventiveness": pytest.approx(200 / 3)}


def test_the_category_judge_fails_a_question_of_another_kind():
    judge = CategoryJudge((example.question, example.category) for example in toy_examples()[0])
    assert judge.on_category(["What color is the cat?", "Is the cat near?"], ["color", "color"]) == 50


def test_the_image_judge_tells_a_questions_own_image_from_others():
    examples, _ = toy_examples()
    judge = ImageJudge(examples, LEXICON)
    questions, photos = [each.question for each in examples], [each.photo for each in examples]
    assert judge.in_image(questions, photos) == 100
    assert judge.in_other_image(questions, photos) == pytest.approx(50, abs=6)
    assert judge.in_image(["What is this?", "Is the puppy near?", "Is the dog on the bus?"], ["0"] * 3) == 50


def test_only_things_count_as_named():
    named = things_named("Does the man behind the tennis rackets in this picture have an orange shirt?", LEXICON)
    assert named == ["man", LEXICON.parse_noun("tennis racket")[0], "shirt"]


def test_a_concept_is_new_if_it_is_on_category_and_no_training_answer():
    replies = iter(["Red.", "Beige", "beige", "a dog"])
    trial = Trial({}, {}, {}, {}, [("color", "What color is it?")] * 9)
    table = deployment(trial, toy_examples()[0], lambda *_: next(replies), 4, LEXICON)
    assert table.values.tolist() == [["color", 4, 3, 1, "beige"]]
