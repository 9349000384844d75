"""The sections into which both reports sort exhibits."""

TITLES = {"": "Reproduction", "schur": "Schur complements", "dynamic": "Graphs that change"}


def family_of(exhibit: str) -> str:
    """The first folder in an exhibit's name, or "" if there is none."""
    return exhibit.partition("/")[0] if "/" in exhibit else ""


def section_of(exhibit: str) -> str:
    family = family_of(exhibit)
    return TITLES.get(family, family.capitalize())
