"""From the currents that a user gives `reduce` to the sites, and back as moved currents."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from starmesh.api.network import LabelledSites, are_files_of_sites
from starmesh.api.sources import is_path
from starmesh.coordinator.site import Currents, Site
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import LabelledGraph
from starmesh.graphs.shorts import Merger, first_equal
from starmesh.io.containers import GraphLike
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.vertex_values import Columns, ValuesResult, vertex_values
from starmesh.reduction.catalogue import Protocol
from starmesh.reduction.ward import give_currents, ward
from starmesh.support.arrays import Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import counted, option


class SiteCurrents:
    """One set of currents for the whole network, or a list with one per site.

    Where each site has a file of edges and one of currents, only that site reads them.

    Attributes:
        moved: After `reduce`, the (terminals, k) equivalent currents.
        columns: And what their columns are.
    """

    def __init__(
        self,
        given: Any,
        sources: Sequence[GraphLike],
        protocol: Protocol,
        reading: ReadOptions = DEFAULTS,
    ) -> None:
        if protocol.name != "certified":
            raise InputError(f"{option('currents')} needs the default method, not {protocol.name}")
        self._per_site = _is_per_site(given, len(sources))
        self._given, self._reading = given if self._per_site else [given], reading
        self._private = self._per_site and are_files_of_sites(sources) and all(map(is_path, given))
        if self._private:
            self._require_one_each(len(sources))
        self.moved, self.columns = np.empty((0, 1)), Columns()

    def equip(self, site: Site, own: LabelledGraph) -> None:
        """Let a site that has read its own graph read its own currents."""
        if self._private:
            path = self._given[site.index]
            found = vertex_values(path, own.labels, own.ground, "current", self._reading)
            names = tuple(map(str, found.columns.names or ()))
            site.currents = Currents(found.listed, found.values, names)

    def reduce(
        self, network: LabelledSites, merger: Merger, terminals: Vertices, epsilon: float | None
    ) -> Graph:
        """The graph on the vertices that act for the terminals, once the sites have merged."""
        parts = []
        if not self._private:
            found = [
                vertex_values(one, network.labels, network.ground, "current", self._reading)
                for one in self._given
            ]
            self.columns = reduce(Columns.together, (one.columns for one in found))
            for one in found:
                values = np.broadcast_to(one.values, (len(one.values), len(self.columns)))
                parts.append(Currents(merger.into[one.listed], values))
        if self._per_site:
            self._require_one_each(network.sites.count)
            for index, part in enumerate(parts):
                give_currents(network.sites, index, part)
        acting, common = merger.into[terminals], None if self._per_site else parts[0]
        leading = np.unique(first_equal(acting))
        result = ward(network.sites, acting[leading], epsilon, common, self.columns.tolerance)
        if result.names:
            self.columns = replace(self.columns, names=result.names)
        self.moved = np.zeros((len(terminals), result.moved.shape[1]))
        self.moved[leading] = result.moved
        return result.graph

    def result(self, reduced: LabelledGraph) -> ValuesResult:
        """The moved currents, in the kind of container that suits the input."""
        return self.columns.result(reduced.labels, self.moved, "current")

    def _require_one_each(self, sites: int) -> None:
        if len(self._given) != sites:
            raise InputError(
                f"there are {len(self._given):,} sets of currents for {counted(sites, 'site')}; "
                "give one for the whole network, or one for each site"
            )


def _is_per_site(given: object, graphs: int) -> bool:
    """A list of numbers, or of lists, is one array of currents."""
    if not (isinstance(given, list | tuple) and given):
        return False
    if isinstance(given[0], np.ndarray):
        return len(given) == graphs
    return isinstance(given[0], str | os.PathLike | Mapping) or hasattr(given[0], "axes")
