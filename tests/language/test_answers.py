import pytest

from sceneprobe.language.answers import is_doubtful


@pytest.mark.parametrize("reply", ["I can't tell", "don ' t know", "N/A", "not red", "red or pink"])
def test_a_denial_or_a_hedge_is_doubtful(reply):
    assert is_doubtful(reply)


@pytest.mark.parametrize("reply", ["green t-shirt", "Brown T shirt", "green t-shirts", "navy"])
def test_a_plain_answer_is_not(reply):
    assert not is_doubtful(reply)
