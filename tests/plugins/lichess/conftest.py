"""The fake server that these tests share."""

import pytest
from fake_lichess import FakeLichess


@pytest.fixture
def lichess():
    with FakeLichess() as lichess:
        yield lichess
