from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from sceneprobe.exams.file_view import FileView
from sceneprobe.models.scorer import Query
from sceneprobe.models.tuning.batches import VIEWS_PER_STEP, batches, split_for_validation
from sceneprobe.models.tuning.checks import check_of
from sceneprobe.models.tuning.examples import ANCHORS, Example, ModelInput, Row, examples_of


def row(photo, text, label, view=""):
    return Row(ModelInput(FileView(f"{photo}{view}", None, None, ""), Query(text)), label, str(photo))


def half_quartet(true, false, text="There is a shark.", is_taught=True):
    return Example((row(true, text, True), row(false, text, False)), is_taught)


def mixed_examples(seed):
    """Half quartets on two photographs, and quartets on two views of one."""
    random = Random(seed)
    examples = [
        half_quartet(*random.sample(range(60), 2), random.choice("ABC"), random.random() < 0.7) for _ in range(90)
    ]
    for photo in random.sample(range(60), 20):
        examples.append(Example(tuple(row(photo, text, view == text, view) for view in "XY" for text in "XY"), True))
    return examples


@given(st.integers(0, 1000))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_no_photograph_is_on_both_sides_and_every_example_stays_balanced(seed):
    examples = mixed_examples(seed)
    trained, aside = split_for_validation(examples, seed)
    photos = [{photo for example in side for photo in example.photos} for side in (trained, aside)]
    assert photos[0].isdisjoint(photos[1]) and len(trained) > 2 * len(aside) > 0
    for example in trained + aside:
        true, false = (
            Counter(each.input.query for each in example.rows if each.label == side) for side in (True, False)
        )
        assert true == false
    kept, given_rows = (
        Counter((each, example.is_taught) for example in some for each in example.rows)
        for some in (trained + aside, examples)
    )
    assert kept <= given_rows and kept.total() > 0.8 * given_rows.total()


def test_an_epoch_has_each_example_once_and_whole():
    examples = mixed_examples(0)
    epoch = batches(examples, Random(0))
    assert Counter(example for batch in epoch for example in batch) == Counter(examples)
    assert max(len({each for example in batch for each in example.file_views}) for batch in epoch) == VIEWS_PER_STEP


def test_the_taught_category_is_not_held_and_a_missing_image_takes_its_quartets_along(make_exam, tmp_path):
    exam = make_exam(pairs=40)
    (tmp_path / "0.png").unlink()
    examples = examples_of(exam, 0)
    held = {asked.query.text for example in examples for asked in example.held()}
    assert len(examples) == 78 and len(held) > 20 and held.isdisjoint(ANCHORS["color"])


def check_with(taught_right, held_right):
    """Of 40 taught and 40 held pairs. The base model has half of the first right, and all of the others."""
    examples = [half_quartet(f"t{number}", f"f{number}", is_taught=number < 40) for number in range(80)]

    def margins(taught, held):
        right = [number < taught or 40 <= number < 40 + held for number in range(80)]
        return {
            each.input: 1 if each.label == ok else -1
            for example, ok in zip(examples, right, strict=True)
            for each in example.rows
        }

    return check_of(1, examples, margins(20, 40), margins(taught_right, held_right), decides=True)


def test_a_step_is_kept_only_if_it_gains_and_does_not_clearly_lose_elsewhere():
    assert check_with(34, 39).is_worth_keeping() and check_with(34, 39).is_clear_gain()
    assert check_with(22, 40).is_worth_keeping() and not check_with(22, 40).is_clear_gain()
    assert not check_with(20, 40).is_worth_keeping()
    assert not check_with(40, 34).is_worth_keeping()
