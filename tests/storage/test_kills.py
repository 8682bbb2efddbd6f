"""A short run of tests/support/kills.py, for its edits."""

import pytest
from kills import kill_repeatedly


@pytest.mark.slow
def test_kills_at_random_moments_lose_no_confirmed_edit(tmp_path):
    tally = kill_repeatedly(tmp_path, kills=5, seed=2)
    assert tally["edits confirmed"]
    assert (tally["edits lost"], tally["moves lost"], tally["tracebacks"]) == (0, 0, 0)
