import pytest

from starmesh.spanners import smallest


@pytest.fixture(autouse=True)
def _brief_annealing(monkeypatch):
    """Guarantees do not depend on the effort, so their many cases get little."""
    monkeypatch.setattr(smallest, "MOST_EFFORT", 50_000)
