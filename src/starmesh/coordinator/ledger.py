"""The record of what crossed the network."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Traffic:
    """Totals over both directions. On the blackboard, a post counts once.

    Attributes:
        edges_sent: The edges in all messages.
        bytes_sent: The length of all messages, as encoded.
        messages: Requests, replies and posts.
        rounds: A round is one request to some sites, and their replies or posts.
    """

    edges_sent: int = 0
    bytes_sent: int = 0
    messages: int = 0
    rounds: int = 0

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(
            self.edges_sent + other.edges_sent,
            self.bytes_sent + other.bytes_sent,
            self.messages + other.messages,
            self.rounds + other.rounds,
        )


@dataclass
class Ledger:
    """Traffic by phase, in the order in which the phases began."""

    phases: dict[str, Traffic] = field(default_factory=dict)

    @property
    def total(self) -> Traffic:
        return sum(self.phases.values(), Traffic())

    def record(self, phase: str, traffic: Traffic) -> None:
        self.phases[phase] = self.phases.get(phase, Traffic()) + traffic
