"""A site rule in a config, and the table of the built-in ones."""

from typing import ClassVar

from starmesh.studies.choice import Choice
from starmesh.support.method import Method


class RuleEntry(Method):
    """A function `(graph, sites, rng, **parameters)`. It may ask for the vertices' `points`."""

    POSITIONAL = 3


class SiteRule(Choice):
    """How edges are dealt to sites: a name, or these keys and the function's parameters."""

    ENTRY = RuleEntry
    TABLE: ClassVar = {
        name: RuleEntry(name, name, f"starmesh.studies.graphs.sites:_{name}", parameters)
        for name, parameters in [
            ("sectors", ("points",)),
            ("strips", ("points",)),
            ("random", ()),
            ("metis", ()),
        ]
    }
    SUPPLIED: ClassVar = {"points": None}
