"""What the engine saw while it delivered messages."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from starmesh.support.arrays import Integers


class Message(NamedTuple):
    """One line of a transcript."""

    round: int
    sender: int
    receiver: int
    bits: int
    payload: int


@dataclass(frozen=True)
class Cost:
    rounds: int
    messages: int
    bits: int
    edge_load: int
    """The most messages that crossed one edge in one direction."""
    widest_message: int
    oracle_queries: int


@dataclass(frozen=True)
class Costs(Cost):
    """The total, and each phase in the order in which it first ran."""

    phases: dict[str, Cost]
    budget: int

    @property
    def used_oracle(self) -> bool:
        return self.oracle_queries > 0


@dataclass
class Meter:
    """The running counts of one phase. `loads` has one entry for each port of each node."""

    loads: Integers
    rounds: int = 0
    bits: int = 0
    widest_message: int = 0
    oracle_queries: int = 0

    def reading(self) -> Cost:
        messages, load = int(self.loads.sum()), int(self.loads.max(initial=0))
        return Cost(
            self.rounds, messages, self.bits, load, self.widest_message, self.oracle_queries
        )


@dataclass
class CostCounter:
    ports: int
    budget: int
    meters: dict[str, Meter] = field(default_factory=dict)

    def meter(self, phase: str) -> Meter:
        if phase not in self.meters:
            self.meters[phase] = Meter(np.zeros(self.ports, np.int64))
        return self.meters[phase]

    def costs(self) -> Costs:
        total = Meter(np.zeros(self.ports, np.int64))
        for meter in self.meters.values():
            total.loads += meter.loads
            total.rounds += meter.rounds
            total.bits += meter.bits
            total.widest_message = max(total.widest_message, meter.widest_message)
            total.oracle_queries += meter.oracle_queries
        phases = {name: meter.reading() for name, meter in self.meters.items() if meter.rounds}
        return Costs(**vars(total.reading()), phases=phases, budget=self.budget)
