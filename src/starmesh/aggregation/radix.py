"""SELECTION by radix: count the candidates by their next few bits, and keep one bucket.

One pass may also spend a few rounds to save whole passes. Where the counts look level,
interpolation says nearly where the answer is, and the pass brings the values near that guess behind
its counts, which show whether the answer is among them. Where one bucket held most candidates, as
with a heavy tail, the pass adds buckets of doubling size.
"""

import math
from typing import Annotated

from starmesh.aggregation.candidates import (
    Candidates,
    Element,
    finish_by_gathering,
    gather_rate,
    value_range,
)
from starmesh.congest.arithmetic import bits_for
from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.primitives.broadcast import Small, Value, announce
from starmesh.congest.primitives.gather import Gathering, receive_values, send_values
from starmesh.congest.primitives.histogram import (
    NOT_COUNTED,
    Histogram,
    count_buckets,
    enter,
    last_slot,
    pass_counts,
)
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import State
from starmesh.congest.tree import Tree, rising_slot

MAX_DIGIT_BITS = 16
# In standard deviations. They trade a guess's extra rounds against its chance to save a pass.
GUESS_DEVIATIONS = 2.5
LEVEL_DEVIATIONS = 4


class Window(State):
    low: Value
    high: Value
    shift: Small
    width: Small
    octaves: bool
    """Whether to cut also at 1, 2, 4 and so on above `low`, up to the size of a bucket."""


class GuessedWindow(Window):
    first_guessed: Value
    last_guessed: Value
    extra_rounds: Annotated[int, 32]


def select(network: Network, rank: int) -> int:
    """Radix selection, in O(height · value bits / log height) rounds whatever the values are.

    Args:
        network: A network from `methods.prepare`. Its costs grow by what this takes.
        rank: From 1 for the smallest value.

    Returns:
        The value of that rank, exactly.
    """
    tree = network.root(Tree)
    left = Candidates(*value_range(network), tree.n, rank)
    overhead, rate = 2 * tree.height + 1, gather_rate(network, tree)
    level = skewed = gambled = False
    while left.low < left.high:
        width = bits_for(min(left.count, tree.n - 1))
        span = (left.high - left.low).bit_length()
        digit = _digit_bits(span, overhead, network.budget // width)
        if left.count / rate <= overhead + 2**digit / (network.budget // width):
            break
        shift = span - digit
        octaves = skewed and not gambled and shift > digit
        window = Window(low=left.low, high=left.high, shift=shift, width=width, octaves=octaves)
        guess = _guess(left, window, rate)
        if level and shift and not gambled and guess.extra_rounds <= overhead:
            gambled = True
            if (answer := _count_and_guess(network, left, guess)) is not None:
                return answer
            continue
        with network.phase("histogram"):
            announce(network, window)
            network.compute(pick_digit)
            histogram = count_buckets(network)
        counts, bucket = list(histogram.counts), left.narrow(histogram, _cuts(window))
        nearby = counts[max(bucket - 1, 0) : bucket + 2]
        level = max(nearby) - min(nearby) <= LEVEL_DEVIATIONS * math.sqrt(2 * left.count)
        skewed, gambled = 2 * left.count > sum(counts), gambled or octaves
    return finish_by_gathering(network, left)


def _cuts(window: Window) -> list[int]:
    """The last value of each bucket but the last, as `_enter_digit` fills them."""
    prefixes = range(window.low >> window.shift, window.high >> window.shift)
    cuts = [(prefix + 1 << window.shift) - 1 for prefix in prefixes]
    octaves = range(window.shift if window.octaves else 0)
    return sorted(cuts + [window.low + 2**octave - 1 for octave in octaves])


def _digit_bits(span: int, overhead: int, counts_per_round: int) -> int:
    """The first digit of the plan that resolves `span` bits soonest if no pass is lucky."""

    def rounds(passes: int) -> int:
        digit, longer = divmod(span, passes)
        digits = [digit + 1] * longer + [digit] * (passes - longer)
        return sum(overhead + math.ceil(2**bits / counts_per_round) for bits in digits)

    return span // min(range(math.ceil(span / MAX_DIGIT_BITS), span + 1), key=rounds)


def _guess(left: Candidates, window: Window, rate: float) -> GuessedWindow:
    """The values around the answer if the candidates are spread evenly, and time to fetch them."""
    quantile = left.rank / (left.count + 1)
    reach = GUESS_DEVIATIONS * math.sqrt(quantile * (1 - quantile) * left.count + 1)
    spacing = (left.high - left.low) / left.count
    per_round = rate / (1 + GUESS_DEVIATIONS * math.sqrt(2 / reach))  # subtrees get unequal shares
    return GuessedWindow(
        **vars(window),
        first_guessed=max(left.low + math.floor((left.rank - reach) * spacing), left.low),
        last_guessed=min(left.low + math.ceil((left.rank + reach) * spacing), left.high),
        extra_rounds=math.ceil(2 * reach / per_round),
    )


def _count_and_guess(network: Network, left: Candidates, guess: GuessedWindow) -> int | None:
    """Narrow the range, and return the answer if every remaining candidate came along."""
    with network.phase("guess"):
        announce(network, guess)
        network.run(count_then_carry)
    cuts = sorted([*_cuts(guess), guess.first_guessed - 1, guess.last_guessed])
    left.narrow(network.root(Histogram), cuts)
    arrived = sorted(v for v in network.root(Gathering).values if left.low <= v <= left.high)
    network.forget(Gathering)
    return arrived[left.rank - 1] if len(arrived) == left.count else None


@local
def _enter_digit(order: Window, me: Element, histogram: Histogram) -> None:
    first, last = order.low >> order.shift, order.high >> order.shift
    inside = order.low <= me.value <= order.high
    bucket = (me.value >> order.shift) - first if inside else NOT_COUNTED
    octaves = order.shift if order.octaves else 0
    if inside and me.value > order.low:
        bucket += octaves if bucket > 1 else min(bits_for(me.value - order.low), octaves)
    enter(histogram, last - first + 1 + octaves, order.width, bucket, me.value)


@protocol
def pick_digit(node: Node, order: Window, me: Element, histogram: Histogram) -> None:
    _enter_digit(order, me, histogram)


@protocol
def count_then_carry(
    node: Node,
    tree: Tree,
    order: GuessedWindow,
    me: Element,
    histogram: Histogram,
    gathering: Gathering,
) -> None:
    """The guess's two ends cut two more buckets. Values that miss the extra rounds stay behind."""
    if node.round == 0:
        _enter_digit(order, me, histogram)
        histogram.buckets += 2
        if histogram.bucket != NOT_COUNTED:
            histogram.bucket += (me.value >= order.first_guessed) + (me.value > order.last_guessed)
        if order.first_guessed <= me.value <= order.last_guessed:
            gathering.values.push(me.value)
        node.finish(tree.height + last_slot(node, histogram) + order.extra_rounds)
    extra = rising_slot(node, tree) - last_slot(node, histogram)
    if extra <= 0:
        pass_counts(node, tree, histogram)
    else:
        receive_values(node, gathering)
    if not node.is_root:
        if extra > 0:
            send_values(node, tree, gathering)
        if len(gathering.values) and extra < order.extra_rounds:
            node.wake(1)
