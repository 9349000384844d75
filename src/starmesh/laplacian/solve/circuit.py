"""Kron reduction and solves on any network: with shorts, negative weights and many components."""

from functools import cached_property

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.graphs.labels import distinct
from starmesh.graphs.shorts import Merger, first_equal
from starmesh.laplacian.solve.choice import choose_reducer
from starmesh.laplacian.solve.signed import anchors
from starmesh.laplacian.solve.substitution import padded
from starmesh.support.arrays import Floats, Mask, Vertices
from starmesh.support.errors import InputError, VertexError
from starmesh.support.jit import summing_kernel
from starmesh.support.memory import require_memory
from starmesh.support.threads import serial_blas


class Circuit:
    """A graph that is factored once, for its Schur complement and for many right-hand sides.

    A component without a terminal floats. Its currents must balance, and its potentials have mean
    0, as those of the pseudo-inverse do. Methods take and give one column per right-hand side.
    A net current of up to `tolerance` times the currents' absolute sum is taken as rounding.

    Args:
        graph: Conductances of either sign, and infinite ones for shorts.
        terminals: Distinct vertices, or none.
        columns: About how many right-hand sides will come, for the choice of method.
        reduces: Whether `complement` will be asked for.

    Raises:
        VertexError: The network is singular with its terminals grounded.
        TooLargeError: The weights rule out iteration, and elimination does not fit in memory.

    Example:
        >>> from starmesh.graphs.graph import Edges
        >>> path = Graph.from_edges(3, Edges.of([0, 1], [1, 2], [1, 3]))
        >>> circuit = Circuit(path, np.array([0, 2], np.int32))
        >>> circuit.move(np.array([[0.0], [4], [0]]), 1e-9).round(9).tolist()
        [[1.0], [3.0]]
    """

    @serial_blas()
    def __init__(
        self, graph: Graph, terminals: Vertices, columns: int = 1, reduces: bool = False
    ) -> None:
        self.n, self.terminals = graph.n, terminals
        self._merger = Merger.of(graph) if graph.has_shorts else None
        self._kept = terminals
        if self._merger:
            graph, self._kept = self._merger.apply(graph), distinct(self._merger.into[terminals])
        count, component = graph.components()
        self._component = component[self._merger.into] if self._merger else component
        self._floats = np.ones(count, bool)
        self._floats[component[self._kept]] = False
        self._held = np.append(self._kept, anchors(graph, component, self._kept))
        if not len(self._held):
            self._held = np.zeros(min(graph.n, 1), np.int32)
        self._reducer = choose_reducer(graph, self._held, columns, reduces)

    @serial_blas()
    def complement(self) -> Graph:
        """The Schur complement, whose vertex i is terminals[i]. See `Merger.through` for shorts."""
        reduced = self._reducer.complement().induced(np.arange(len(self._kept), dtype=np.int32))
        return self._merger.through(self.terminals, lambda _: reduced) if self._merger else reduced

    @serial_blas()
    @np.errstate(all="ignore")
    def move(self, currents: Floats, tolerance: float) -> Floats:
        """The (t, k) currents at the terminals that act on them as the (n, k) `currents` do.

        Raises:
            VertexError: The currents into a component without a terminal do not balance.
        """
        balanced, values = self._balance(currents, tolerance), self._gathered(currents)
        moved = np.zeros((len(self.terminals), currents.shape[1]))
        moved[self._leading] = self._reducer.move(values)[: len(self._kept), : moved.shape[1]]
        # Currents that balance stay so, however much of them has cancelled on the way.
        if balanced.any():
            component = self._component[self.terminals]
            first = np.unique(component, return_index=True)[1]
            net = _sums(component, len(self._floats), moved)[0]
            moved[first] -= (net * balanced)[component[first]]
        return _finite(moved, "current")

    @serial_blas()
    @np.errstate(all="ignore")
    def extend(self, potentials: Floats, currents: Floats | None, tolerance: float) -> Floats:
        """All (n, k) potentials, from the terminals' (t, k) and the (n, k) currents elsewhere.

        Raises:
            VertexError: Shorted terminals have different potentials, or as for `move`.
        """
        k = potentials.shape[1]
        require_memory(24 * self.n * k, f"solving for {k:,} columns", "give fewer at a time")
        if currents is not None and self._floats.any():
            self._balance(currents, tolerance)
        values = self._gathered(np.zeros((self.n, k)) if currents is None else currents)
        held = np.zeros((len(self._held), values.shape[1]))
        held[: len(self._kept), :k] = potentials[self._leading]
        if len(self._kept) < len(self.terminals):
            self._require_equal(potentials, tolerance)
        found = self._reducer.extend(held, values)
        if self._merger:
            found = found[self._merger.into]
        if self._floats.any():
            means = _sums(self._component, len(self._floats), found)[0] * self._floats[:, None]
            means /= np.bincount(self._component, minlength=len(means)).clip(1)[:, None]
            found -= means if len(means) == 1 else means[self._component]
        return _finite(found, "potential")[:, :k]

    @cached_property
    def _first(self) -> Vertices:
        """For each terminal, the position of the first that is shorted to it."""
        assert self._merger is not None
        return first_equal(self._merger.into[self.terminals])

    @property
    def _leading(self) -> Vertices | slice:
        return np.unique(self._first) if self._merger else slice(None)

    def _gathered(self, currents: Floats) -> Floats:
        """A `padded` copy, with the currents of shorted vertices together."""
        return padded(_sums(self._merger.into, self.n, currents)[0] if self._merger else currents)

    def _balance(self, values: Floats, tolerance: float) -> Mask:
        """(components, k) whether the currents balance. Those of a floating component must."""
        net, gross = _sums(self._component, len(self._floats), values)
        balanced = np.abs(net) <= tolerance * gross
        if not balanced[self._floats].all():
            part, column = np.argwhere(~balanced & self._floats[:, None])[0]
            members = np.flatnonzero(self._component == part)
            where = f" in column {column + 1}" * (values.shape[1] > 1)
            raise VertexError(
                f"the currents{where} add up to {net[part, column]:.6g} in the component of vertex "
                "{}, which has no ground, terminal or fixed potential to take that; "
                "balance them, or give it one",
                int(members[np.abs(values[members, column]).argmax()]),
            )
        return balanced

    def _require_equal(self, potentials: Floats, tolerance: float) -> None:
        gaps = np.abs(potentials - potentials[self._first]) > tolerance * np.abs(potentials).max(0)
        if gaps.any():
            row = int(gaps.any(axis=1).argmax())
            raise VertexError(
                "vertices {} and {} are shorted together, but are given different potentials",
                *self.terminals[[self._first[row], row]].tolist(),
            )


def _finite(values: Floats, quantity: str) -> Floats:
    if not np.isfinite(values.sum()):
        raise InputError(f"a {quantity} of the result overflows; change the units")
    return values


def _sums(group: Vertices, count: int, values: Floats) -> tuple[Floats, Floats]:
    """The (count, k) sums of each group's rows, and of their absolute values."""
    net, gross = np.zeros((2, count, values.shape[1]))
    _add_rows(group, np.require(values, np.float64, ["C", "W"]), net, gross)
    return net, gross


@summing_kernel
def _add_rows(group: Vertices, values: Floats, net: Floats, gross: Floats) -> None:
    for v in range(len(values)):
        row, own, sizes = values[v], net[group[v]], gross[group[v]]
        for c in range(len(row)):
            own[c] += row[c]
            sizes[c] += abs(row[c])
