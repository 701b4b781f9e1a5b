import pytest

from sceneprobe.language.questions import AnswerPhrase, Mention, parse_question

MAN = Mention("man")


def reading(question, reply, lexicon):
    found = parse_question(question, lexicon)
    return found and found.reading(reply, lexicon)


@pytest.mark.parametrize(
    ("question", "reply", "phrase"),
    [
        ("How many geese are in this photo?", "Four.", AnswerPhrase(None, "counts", "goose", amount=4)),
        ("How many dogs can you see?", "There are two dogs.", AnswerPhrase(None, "counts", "dog", amount=2)),
        ("How many people are there?", "0", AnswerPhrase(None, "contains", "person", holds=False)),
        ("Is there a fire hydrant?", "no", AnswerPhrase(None, "contains", "fire hydrant", holds=False)),
        ("Is it raining?", "no", AnswerPhrase(None, "is", "rainy", holds=False)),
        ("What is the weather like?", "It is sunny.", AnswerPhrase(None, "is", "sunny")),
        ("Overcast or sunny?", "overcast", AnswerPhrase(None, "is", "overcast")),
        ("What season is it?", "fall", AnswerPhrase(None, "is", "autumn")),
        ("What room is the cat in?", "living room", AnswerPhrase(None, "is", "living room")),
        ("Is the dog outside?", "yes", AnswerPhrase(None, "is", "outdoor")),
        ("Does the man look happy?", "no", AnswerPhrase(MAN, "is", "happy", holds=False)),
        ("What is the bench made of?", "wooden", AnswerPhrase(Mention("bench"), "is", "wood")),
        ("What shape are the plates?", "square", AnswerPhrase(Mention("plate", True), "is", "square")),
        (
            "What color is the man's shirt?",
            "The shirt is red.",
            AnswerPhrase(Mention("shirt", False, MAN), "is", "red"),
        ),
        ("Is the toilet lid up or closed?", "closed", AnswerPhrase(Mention("toilet lid"), "is", "closed")),
        ("What is the man holding?", "a kite", AnswerPhrase(MAN, "holding", Mention("kite"))),
    ],
)
def test_a_question_and_its_answer_give_one_phrase(question, reply, phrase, lexicon):
    assert reading(question, reply, lexicon) == phrase


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("How many people are wearing hats?", "2"),
        ("How many red cars are there?", "2"),
        ("How many teams are there?", "2"),
        ("How many dogs are on the bed?", "2"),
        ("How many dogs are there?", "2 or 3"),
        ("Is there a crowd?", "no"),
        ("Are there two dogs?", "no"),
        ("Is there a dog on the bed?", "no"),
        ("Is this a dog?", "no"),
        ("Is it snowing?", "no"),
        ("Is the man wearing a hat?", "no"),
        ("Is the man white?", "yes"),
        ("Is the man old?", "yes"),
        ("Is the floor very dirty?", "no"),
        ("Is this toilet paper?", "yes"),
        ("Is the picture blurry?", "yes"),
        ("What color is the car on the left?", "red"),
        ("What color is the bus?", "red and white"),
        ("What color is the bus?", "not red"),
        ("What color is his shirt?", "red"),
        ("What is the man doing?", "flying kite"),
        ("Is the door open or closed?", "red"),
    ],
)
def test_nothing_is_stated_where_a_phrase_would_lose_some_of_the_meaning(question, reply, lexicon):
    assert reading(question, reply, lexicon) is None
