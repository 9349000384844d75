import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_file():
    """Find a public data file by name, or skip the test."""

    def find(name):
        folder = os.environ.get("STARMESH_DATA")
        if not folder or not (Path(folder) / name).is_file():
            pytest.skip(f"{name} is not in the folder that STARMESH_DATA names")
        return Path(folder) / name

    return find
