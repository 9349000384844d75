"""All that a step function can see of the network: one node's ports, clock and coins.

This class runs uncompiled steps and documents the interface; `native.node` compiles the same one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from starmesh.congest import rules
from starmesh.congest.arithmetic import WORD, scramble
from starmesh.congest.rules import ProtocolError


@dataclass
class Bits:
    """A message. Its first field is in the lowest bits."""

    length: int = 0
    payload: int = 0


@dataclass
class Node:
    """A node during one round. Its ports are 0..degree-1; it does not know where they lead."""

    degree: int
    is_root: bool
    budget: int
    """Bits that one edge carries in one direction in one round."""
    value_bits: int
    label_bits: int
    """Bits that hold 0..N-1."""

    _round: int | None
    _coins: int
    _inbox: dict[int, Bits]
    _oracle: Callable[[int, int], int] | None
    _outbox: dict[int, Bits] = field(default_factory=dict)
    _draws: int = 0
    _wake_after: int | None = None
    _finish_after: int | None = None

    @property
    def round(self) -> int:
        """Rounds since the phase began. Only phases that all nodes begin together have it."""
        if self._round is None:
            raise ProtocolError(rules.NO_CLOCK)
        return self._round

    def write(self, port: int, value: int, bits: int) -> None:
        """Append a field to this round's message on a port. Only 64-bit fields are signed."""
        least = -(2**63) if bits == 64 else 0
        if not (1 <= bits <= 64 and least <= value < least + 2**bits):
            raise ProtocolError(rules.FIELD_OVERFLOW)
        if bits > self.room(port):
            raise ProtocolError(rules.OVER_BUDGET)
        message = self._outbox.setdefault(port, Bits())
        message.payload |= (value & WORD) << message.length
        message.length += bits

    def room(self, port: int) -> int:
        """Bits that can still be written to a port in this round."""
        return self.budget - self._message(self._outbox, port).length

    def read(self, port: int, bits: int) -> int:
        """Take the next field of the message that arrived on a port. What stays unread is lost."""
        if not 1 <= bits <= min(64, self.unread(port)):
            raise ProtocolError(rules.READ_PAST_END)
        message = self._inbox[port]
        message.payload, value = divmod(message.payload, 2**bits)
        message.length -= bits
        return value - 2**64 if value >= 2**63 else value

    def unread(self, port: int) -> int:
        """Bits that arrived on a port in this round and are not yet read."""
        return self._message(self._inbox, port).length

    def random(self, bound: int) -> int:
        """A private random integer in 0..bound-1."""
        self._draws += 1
        return scramble(self._coins, self._draws) % bound

    def wake(self, after: int) -> None:
        """Take a step `after` rounds from now even if nothing arrives. A step's earliest counts."""
        if after < 1:
            raise ProtocolError(rules.NOT_IN_FUTURE)
        self._wake_after = min(after, self._wake_after or after)

    def finish(self, after: int) -> None:
        """Declare that the phase ends `after` rounds from now.

        The root must. If every node does, they all know when the next phase begins.
        """
        if after < 0:
            raise ProtocolError(rules.NOT_IN_FUTURE)
        self._finish_after = after

    def route(self, address: int, bits: int) -> int:
        """Ask the routing oracle for a header of at most `bits` bits; see `oracle.next_hop`."""
        if self._oracle is None:
            raise ProtocolError(rules.NO_ORACLE)
        return self._oracle(address, bits)

    def _message(self, box: dict[int, Bits], port: int) -> Bits:
        if not 0 <= port < self.degree:
            raise ProtocolError(rules.NO_SUCH_PORT)
        return box.get(port) or Bits()
