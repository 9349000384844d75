"""A step cannot see the whole network's data, by whatever route."""

import re
from enum import IntEnum
from functools import partial
from types import ModuleType, SimpleNamespace

import numba
import numpy as np
import pytest
from topologies import regular

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.rules import ProtocolError
from starmesh.congest.state import State

VALUES = np.arange(20)
LISTED, TUPLED, NESTED, BYTES = list(range(20)), tuple(range(20)), (1, (VALUES,)), bytes(range(20))
TABLE, HOLDER, PACKED = {"all": VALUES}, SimpleNamespace(values=VALUES), 1 << 200
BOUND, PARTIAL = VALUES.max, partial(max, VALUES)
inputs = ModuleType("inputs")
inputs.values, inputs.BEST = VALUES, 0
BEST, SHIFTS = 0, (1, (2, 3))


class Me(State):
    best: int


class Knowing(State):
    best: int
    table = VALUES


class Flag(IntEnum):
    ON = 4


@local
def inner():
    return VALUES.max()


@local
def outer():
    return inner()


@numba.njit
def jitted():
    return VALUES.max()


def closure(captured=VALUES):
    return lambda: captured.max()


def publish():
    global BEST
    BEST = 19


def publish_in_module():
    inputs.BEST = 19


def importing():
    import test_isolation

    return test_isolation.VALUES.max()


def aliasing():
    alias = inputs
    return alias.values.max()


ROUTES = {
    "inner reads `VALUES` (ndarray)": outer,
    "jitted reads `VALUES`": jitted,
    "`captured`": closure(),
    "`default`": lambda default=VALUES: default.max(),
    "`keyword`": lambda *, keyword=VALUES: keyword.max(),
    "`inputs.values`": lambda: inputs.values.max(),
    "`inputs` (module)": aliasing,
    "`Knowing.table`": lambda: Knowing.table.max(),
    "`LISTED`": lambda: max(LISTED[i] for i in range(20)),
    "`TUPLED`": lambda: max(TUPLED),
    "`NESTED`": lambda: NESTED[1][0].max(),
    "`BYTES`": lambda: max(BYTES),
    "`TABLE`": lambda: TABLE["all"].max(),
    "`HOLDER`": lambda: HOLDER.values.max(),
    "`PACKED`": lambda: PACKED >> 196,
    "`BOUND`": lambda: BOUND(),
    "`PARTIAL`": lambda: PARTIAL(),
    "uses `globals`": lambda: globals()["VALUES"].max(),
    "assigns to `BEST`": publish,
    "assigns to `inputs.BEST`": publish_in_module,
    "imports `test_isolation`": importing,
}


@pytest.fixture(params=[True, False], ids=["compiled", "interpreted"])
def network(request):
    return Network(regular(20), compiled=request.param)


def test_the_maximum_cannot_be_had_in_no_rounds(network):
    @protocol
    def cheat(node: Node, me: Me) -> None:
        me.best = VALUES.max()

    for run in (network.compute, network.run, network.run_from_root):
        with pytest.raises(ProtocolError, match="cheat: the step reads `VALUES`"):
            run(cheat)
    assert network.root(Me).best == 0


@pytest.mark.parametrize("cause", ROUTES)
def test_each_route_is_refused_by_name(network, cause):
    helper = ROUTES[cause]

    @protocol
    def cheat(node: Node, me: Me) -> None:
        me.best = helper()

    with pytest.raises(ProtocolError, match=re.escape(cause)):
        network.compute(cheat)


def test_a_step_gets_nothing_more_through_its_arguments(network):
    @protocol
    def by_class(node: Node, me: Knowing) -> None:
        me.best = me.table.max()

    @protocol
    def by_engine(node: Node, me: Me) -> None:
        me.best = node._coins

    with pytest.raises(ProtocolError, match=r"`Knowing\.table`"):
        network.compute(by_class)
    with pytest.raises(ProtocolError, match="`_coins`"):
        network.compute(by_engine)


def test_small_constants_are_allowed_until_they_are_rebound(network, monkeypatch):
    offset = 10

    @protocol
    def honest(node: Node, me: Me) -> None:
        me.best = offset + SHIFTS[1][0] + Flag.ON.value + max(np.int64(1), inputs.BEST)

    network.compute(honest)
    assert network.root(Me).best == 17
    monkeypatch.setitem(globals(), "SHIFTS", (1, VALUES))
    with pytest.raises(ProtocolError, match="`SHIFTS`"):
        network.compute(honest)
