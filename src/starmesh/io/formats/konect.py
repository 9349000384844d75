"""KONECT's edge lists, whose first comment says whether the graph is directed or bipartite."""

import re
from dataclasses import replace

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.graphs.labels import Labels
from starmesh.io.listing import Listing

ANNOUNCEMENT = re.compile(r"% *(sym|asym|bip)[ \t]+\w+[ \t]*$", re.MULTILINE)


def as_announced(listing: Listing, kind: str) -> Listing:
    """The two sides of a bipartite graph are numbered apart, so they become L1, ... and R1, ..."""
    if kind != "bip":
        return replace(listing, directed=kind == "asym")
    edges = listing.edges
    left, sources = np.unique(edges.sources, return_inverse=True)
    right, targets = np.unique(edges.targets, return_inverse=True)
    sides = {"L": listing.labels.take(left), "R": listing.labels.take(right)}
    return replace(
        listing,
        labels=Labels([side + label for side, labels in sides.items() for label in labels]),
        edges=Edges.of(sources, len(left) + targets, edges.weights),
        notes=(*listing.notes, "bipartite, with L or R before each label"),
    )
