from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from sceneprobe.exams.file_view import FileView
from sceneprobe.models.scorer import Query
from sceneprobe.models.tuning.checks import check_of
from sceneprobe.models.tuning.lessons import ANCHORS, VIEWS_A_STEP, Asked, Lesson, Row, batches, lessons_of, set_aside


def row(photo, text, label, view=""):
    return Row(Asked(FileView(f"{photo}{view}", None, None, ""), Query(text)), label, str(photo))


def half_quartet(true, false, text="There is a shark.", is_taught=True):
    return Lesson((row(true, text, True), row(false, text, False)), is_taught)


def mixed_lessons(seed):
    """Half quartets on two photographs, and quartets on two views of one."""
    random = Random(seed)
    lessons = [
        half_quartet(*random.sample(range(60), 2), random.choice("ABC"), random.random() < 0.7) for _ in range(90)
    ]
    for photo in random.sample(range(60), 20):
        lessons.append(Lesson(tuple(row(photo, text, view == text, view) for view in "XY" for text in "XY"), True))
    return lessons


@given(st.integers(0, 1000))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_no_photograph_is_on_both_sides_and_every_lesson_stays_balanced(seed):
    lessons = mixed_lessons(seed)
    trained, aside = set_aside(lessons, seed)
    photos = [{photo for lesson in side for photo in lesson.photos} for side in (trained, aside)]
    assert photos[0].isdisjoint(photos[1]) and len(trained) > 2 * len(aside) > 0
    for lesson in trained + aside:
        true, false = (
            Counter(each.asked.query for each in lesson.rows if each.label == side) for side in (True, False)
        )
        assert true == false
    kept, given_rows = (
        Counter((each, lesson.is_taught) for lesson in some for each in lesson.rows)
        for some in (trained + aside, lessons)
    )
    assert kept <= given_rows and kept.total() > 0.8 * given_rows.total()


def test_an_epoch_has_each_lesson_once_and_whole():
    lessons = mixed_lessons(0)
    epoch = batches(lessons, Random(0))
    assert Counter(lesson for batch in epoch for lesson in batch) == Counter(lessons)
    assert max(len({each for lesson in batch for each in lesson.file_views}) for batch in epoch) == VIEWS_A_STEP


def test_the_taught_category_is_not_held_and_a_missing_image_takes_its_quartets_along(make_exam, tmp_path):
    exam = make_exam(pairs=40)
    (tmp_path / "0.png").unlink()
    lessons = lessons_of(exam, 0)
    held = {asked.query.text for lesson in lessons for asked in lesson.held()}
    assert len(lessons) == 78 and len(held) > 20 and held.isdisjoint(ANCHORS["color"])


def check_with(taught_right, held_right):
    """Of 40 taught and 40 held pairs. The base model has half of the first right, and all of the others."""
    lessons = [half_quartet(f"t{number}", f"f{number}", is_taught=number < 40) for number in range(80)]

    def margins(taught, held):
        right = [number < taught or 40 <= number < 40 + held for number in range(80)]
        return {
            each.asked: 1 if each.label == ok else -1
            for lesson, ok in zip(lessons, right, strict=True)
            for each in lesson.rows
        }

    return check_of(1, lessons, margins(20, 40), margins(taught_right, held_right), decides=True)


def test_a_step_is_kept_only_if_it_gains_and_does_not_clearly_lose_elsewhere():
    assert check_with(34, 39).is_worth_keeping() and check_with(34, 39).is_clear_gain()
    assert check_with(22, 40).is_worth_keeping() and not check_with(22, 40).is_clear_gain()
    assert not check_with(20, 40).is_worth_keeping()
    assert not check_with(40, 34).is_worth_keeping()
