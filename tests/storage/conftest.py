"""A table that records in the test's folder."""

import pytest
from scripted_table import ScriptedTable


@pytest.fixture
def sit(tmp_path):
    opened = []

    def sit(sensor="presence", **options):
        opened.append(ScriptedTable(sensor, folder=tmp_path, **options))
        return opened[-1]

    yield sit
    for scripted in opened:
        scripted.journal.close()
