"""The account that holds a site to 1.1 times the bytes of rounded forwarding, on any stream.

A site can always return to forwarding, by sending either the edges on which the coordinator differs
from it or the whole rounded graph. It keeps the bytes for the shorter of those in reserve.
"""

from starmesh.reduction.dynamic import patches
from starmesh.reduction.dynamic.store import Pair

MOST_OVER_FORWARDING = 1.1
LIST_HEADER = 5  # bytes that open a patch of several changes


class Allowance:
    """One site's bytes, beside those that forwarding would have taken.

    Args:
        first: The patch with which forwarding starts.
        boundary_cost: The site's part of the bytes for the boundary, per byte of that patch.

    Attributes:
        forwarded: The bytes of forwarding so far.
        spent: The site's own bytes so far.
        whole: The bytes of the whole rounded graph when last coded, plus those forwarded since.
        tracks_edges: Whether the summary is the rounded graph except on the pairs noted.
    """

    def __init__(self, first: patches.Patch, boundary_cost: float) -> None:
        self.forwarded = self.whole = patches.size(first)
        self.spent = boundary_cost * self.forwarded
        self.tracks_edges = True
        self._differing: dict[Pair, int] = {}  # the bytes that would put each such pair right
        self._differing_bytes = 0

    @property
    def reserve(self) -> int:
        """The bytes that a return to forwarding would take."""
        by_edges = self._differing_bytes + LIST_HEADER * bool(self._differing)
        return min(self.whole, by_edges) if self.tracks_edges else self.whole

    @property
    def spare(self) -> float:
        """The bytes that may be spent now without touching the reserve."""
        return MOST_OVER_FORWARDING * self.forwarded - self.spent - self.reserve

    def credit(self, patch: patches.Patch) -> None:
        """Forwarding would have sent this."""
        size = patches.size(patch)
        self.forwarded += size
        self.whole += size

    def note(self, pair: Pair, correction: patches.Patch | None) -> None:
        """Note the patch that would give a pair its rounded weight, or None if it has that."""
        self._differing_bytes -= self._differing.pop(pair, 0)
        if correction is not None:
            self._differing[pair] = patches.size(correction) - 1  # a message has one version byte
            self._differing_bytes += self._differing[pair]

    def note_forwarding(self) -> None:
        """The summary is now the rounded graph."""
        self.tracks_edges, self._differing, self._differing_bytes = True, {}, 0
