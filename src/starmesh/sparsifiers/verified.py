"""A sparsifier that is verified before it is handed out. docs/protocols.md describes the search."""

from functools import cached_property

import numpy as np

from starmesh.coordinator.wire import round_weights
from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.choice import choose_plan
from starmesh.laplacian.iterative import IterativeSolver
from starmesh.laplacian.multifrontal.plan import Plan
from starmesh.laplacian.resistance.exact import PASSES
from starmesh.laplacian.spectrum.pencil import Comparison, IterativePencil, Pencil
from starmesh.laplacian.spread import normalised, rescaled
from starmesh.sparsifiers.scores import ADVICE, JOB, leverages_by
from starmesh.sparsifiers.stratified import StratifiedSampler
from starmesh.support import progress

ALL_BITS = 52
MARGIN = 1e-9  # for rounding in the check and in the coordinator's elimination
SMALLEST_EPSILON = 1e-7
LOWEST_RATE = 1.5  # over ε: dropping an edge costs its leverage, so lower rates do not pass
DENSE_RATE = 2.2  # over ε²: what a clique needs
WIDEST_SPREAD = 430  # orders of magnitude; beyond it, the check's arithmetic underflows
LEAST_SAVING = 0.02
FIRST_STEP = 1.07
RESOLUTION = 1.11  # the search ends when a sample passes and one this much smaller has failed
CHECKS = 5  # eliminations that a typical search takes


def sparsify(graph: Graph, epsilon: float, rng: np.random.Generator) -> Graph:
    """A verified sparsifier whose weights are not rounded, or the graph if no edge can go."""
    edges = certified_sparsifier(graph, epsilon, rng, ALL_BITS)
    return graph if len(edges) == graph.m else Graph.from_edges(graph.n, edges)


def certified_sparsifier(
    graph: Graph, epsilon: float, rng: np.random.Generator, bits: int | None = None
) -> Edges:
    """Few of the graph's edges, reweighted, with (1-ε) L ≼ L' ≼ (1+ε) L verified.

    Weights keep `bits` bits after the leading one, or as many more as ε needs.
    """
    return Sparsifier(graph, rng).within(epsilon, bits)


class Sparsifier:
    """One graph's certified samples. The work that does not depend on ε is done once."""

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self._graph = graph
        self._seed = int(rng.integers(2**63))

    def within(self, epsilon: float, bits: int | None = None) -> Edges:
        """The smallest sample found to pass, or else every edge."""
        if epsilon < SMALLEST_EPSILON:
            return self._graph.edges()
        enough = int(np.ceil(-np.log2(epsilon)))  # to round by at most ε/2
        bits = enough + 2 if bits is None else max(bits, enough)
        hopeful = self._could_save(epsilon) and self._is_checkable
        found = self._search(epsilon, bits) if hopeful else None
        return found or _rounded(self._graph.edges(), bits)

    def _search(self, epsilon: float, bits: int) -> Edges | None:
        """Gallop from a predicted size until one sample passes and one fails, then bisect."""
        sampler, rng = self._sampler, np.random.default_rng([self._seed, 1])
        failed = sampler.size_at(LOWEST_RATE / epsilon) / RESOLUTION
        passed, best = float(self._graph.m), None
        size, step = sampler.size_at(self._predicted_rate(epsilon)), FIRST_STEP
        while passed > max(failed * RESOLUTION * 1.001, failed + 1):
            if not failed < size < passed * (1 - LEAST_SAVING / 2):
                size = (failed * passed) ** 0.5
            progress.report(f"checking a sample of {size:,.0f} edges")
            sample = _rounded(sampler.balanced(sampler.draw(int(np.ceil(size)), rng)[0]), bits)
            if len(sample) < self._graph.m and self._passes(sample, epsilon, rng):
                best = sample if best is None else min(best, sample, key=len)
                passed, size = size, size / step
            else:
                failed, size = size, size * step
            step *= step**0.5
        return best

    def _predicted_rate(self, epsilon: float) -> float:
        """A bound of Bernstein's shape, with constants that fit typical graphs."""
        rates, variances = self._sampler.rates[1:], self._sampler.variances[1:]
        vertices = np.count_nonzero(self._sampler.strengths)
        errors = 1.15 * np.sqrt(variances / vertices) + 0.23 * np.log(vertices) / rates
        return min(
            DENSE_RATE / epsilon**2, float(np.interp(-epsilon, -errors, rates, right=np.inf))
        )

    def _passes(self, sample: Edges, epsilon: float, rng: np.random.Generator) -> bool:
        if not np.isfinite(sample.weights).all():
            return False
        approximate = Graph.from_edges(self._graph.n, sample)
        if self._plan:
            test: Comparison = Pencil(self._graph, approximate, self._plan)
        else:
            exact, exponent, solver = self._iterative
            test = IterativePencil(exact, rescaled(approximate, exponent), solver, rng)
        return test.is_above(1 - epsilon + MARGIN) and test.is_below(1 + epsilon - MARGIN)

    def _could_save(self, epsilon: float) -> bool:
        """Judged by a lower bound on each leverage, from merging all vertices but its ends."""
        graph, rate = self._graph, LOWEST_RATE / epsilon
        if (1 - LEAST_SAVING) * graph.m > rate * graph.n:
            return True
        edges, strengths = graph.edges(), graph.strengths()
        with np.errstate(all="ignore"):
            left, right = (
                strengths[end] / edges.weights - 1 for end in (edges.sources, edges.targets)
            )
            chances = np.minimum(1, rate / (1 + 1 / (1 / left + 1 / right)))
        return bool(chances.sum() < (1 - LEAST_SAVING) * graph.m)

    @cached_property
    def _is_checkable(self) -> bool:
        weights = self._graph.weights
        return bool(np.log10(weights.max()) - np.log10(weights.min()) < WIDEST_SPREAD)

    @cached_property
    def _plan(self) -> Plan | None:
        """None where an iterative solver costs less than elimination."""
        return choose_plan(self._graph, PASSES + CHECKS, solves=12 * CHECKS, job=JOB, advice=ADVICE)

    @cached_property
    def _iterative(self) -> tuple[Graph, int, IterativeSolver]:
        graph, exponent = normalised(self._graph)
        return graph, exponent, IterativeSolver(graph)

    @cached_property
    def _sampler(self) -> StratifiedSampler:
        scores = leverages_by(self._graph, self._plan, np.random.default_rng([self._seed, 0]))
        return StratifiedSampler.of(self._graph, scores)


def _rounded(edges: Edges, bits: int) -> Edges:
    return edges if bits >= ALL_BITS else edges.with_weights(round_weights(edges.weights, bits))
