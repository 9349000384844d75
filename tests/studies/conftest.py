from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def in_checkout(monkeypatch):
    """Configs name files relative to the folder of the Snakefile."""
    monkeypatch.chdir(ROOT)
    return ROOT
