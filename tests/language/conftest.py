import pytest

from sceneprobe.language.lexicon import Lexicon


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon()
