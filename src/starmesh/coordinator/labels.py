"""Sites that each read their own file agree on common vertex numbers, in two counted rounds."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.labelled import GROUND, LabelledGraph
from starmesh.graphs.labels import Labels, in_label_order
from starmesh.support.arrays import Integers, Vertices


def labelled_site(index: int, own: LabelledGraph, seed: int) -> Site:
    """A site that still numbers its vertices in its own way."""
    site = Site(index, own.graph, seed)
    site.memory["labels"] = own.labels, own.ground
    return site


def agree_on_labels(sites: Sites) -> tuple[Labels, int | None]:
    """Renumber every site's graph and set `sites.n`. Returns the common labels and the ground."""
    with sites.phase("labels"):
        replies = sites.ask(tell_labels)
        own = [_unpack(packed) for packed, _ in replies]
        grounded = any(has_ground for _, has_ground in replies)
        names = in_label_order(set().union(*own) - ({GROUND} if grounded else set()))
        labels = Labels(names + [GROUND] * grounded)
        sites.n = len(labels)
        numbers = {index: (sites.n, labels.lookup(part)) for index, part in enumerate(own)}
        sites.ask_each(adopt_numbers, numbers)
    return labels, len(names) if grounded else None


@site_task
def tell_labels(site: Site) -> tuple[Integers | str, bool]:
    labels, ground = site.memory.pop("labels")
    return _pack(labels.values), ground is not None


@site_task
def adopt_numbers(site: Site, n: int, numbers: Vertices) -> None:
    site.hold(n, site.edges().renumbered(numbers))


def _pack(labels: Sequence[Any]) -> Integers | str:
    """Plain integers travel as numbers, which in rising order cost about a bit each."""
    plain = all(
        label.isascii()
        and label.isdigit()
        and len(label) < 19
        and (label[0] != "0" or label == "0")
        for label in labels
    )
    return np.array(list(map(int, labels)), np.int64) if plain else json.dumps(labels)


def _unpack(packed: Integers | str) -> list[str]:
    return json.loads(packed) if isinstance(packed, str) else list(map(str, packed.tolist()))
