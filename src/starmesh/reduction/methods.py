"""Running a Schur protocol, with the checks that all of them share."""

import inspect
from collections.abc import Callable
from numbers import Integral

from numpy.typing import ArrayLike

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.laplacian.schur.complement import checked_terminals
from starmesh.reduction.catalogue import METHODS, Protocol
from starmesh.sparsifiers.sampling import checked_epsilon
from starmesh.support.errors import InputError

MethodChoice = str | Callable[..., Graph] | Protocol
MANTISSA_BITS = 52


def reduce(
    sites: Sites,
    terminals: ArrayLike,
    method: MethodChoice = "certified",
    epsilon: float | None = None,
    budget: int | None = None,
    weight_bits: int | None = None,
    **parameters: object,
) -> Graph:
    """The Schur complement of the sites' graphs together, by one protocol.

    Args:
        sites: The sites, whose weights are conductances. The traffic is added to `sites.ledger`.
        terminals: The distinct vertices to keep.
        method: A name in `catalogue.METHODS`, or a function `(sites, terminals, ...) -> Graph`.
        epsilon: The error allowed, for a protocol that promises one.
        budget: The edges that may be sent, for a protocol that takes a budget.
        weight_bits: Bits that a sent weight keeps after its leading one, for a protocol that lets
            the caller choose. The others ignore it.
        parameters: The protocol's other keyword arguments.

    Returns:
        A graph whose vertex i is terminals[i].
    """
    entry = Protocol.choose(method, METHODS)
    kept = checked_terminals(sites.n, terminals)
    if weight_bits is not None and weight_bits not in range(MANTISSA_BITS + 1):
        raise InputError(f"weight bits must lie between 0 and {MANTISSA_BITS}, not {weight_bits}")
    if weight_bits is not None and "weight_bits" in entry.parameters:
        parameters["weight_bits"] = weight_bits
    parameters = checked_request(entry, epsilon, budget, **parameters)
    with sites.phase("edges"):
        result = entry.load()(sites, kept, **parameters)
    if not (isinstance(result, Graph) and result.n == len(kept)):
        raise InputError(f"method {entry.name} must return a Graph on the {len(kept):,} terminals")
    return result


def checked_request(
    entry: Protocol, epsilon: float | None, budget: int | None, **parameters: object
) -> dict[str, object]:
    """The keyword arguments for a protocol's function. One too many or too few is refused."""
    if budget is not None:
        if not isinstance(budget, Integral):
            raise InputError(f"the budget must be a whole number of edges, not {budget!r}")
        if (
            epsilon is not None
            and "budget" in entry.parameters
            and "epsilon" not in entry.parameters
        ):
            raise InputError("give either a budget or an epsilon: a budget cannot promise an error")
        parameters["budget"] = int(budget)
    if epsilon is not None:
        epsilon = checked_epsilon(epsilon)
        parameters |= {} if entry.exact else {"epsilon": epsilon}
    if unknown := [name for name in parameters if name not in entry.parameters]:
        raise InputError(f"method {entry.name} takes no {unknown[0]}")
    declared = inspect.signature(entry.load()).parameters
    for name in entry.parameters:
        if name not in parameters and declared[name].default is inspect.Parameter.empty:
            raise InputError(f"method {entry.name} needs a value for {name}")
    return parameters
