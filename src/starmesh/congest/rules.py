"""The rules of the model, as both engines state them when a protocol breaks one."""

from starmesh.support.errors import StarmeshError


class ProtocolError(StarmeshError):
    """A protocol did something that the CONGEST model does not allow."""


OVER_BUDGET = "a message is longer than the bit budget"
FIELD_OVERFLOW = "a field does not fit its declared width of 1 to 64 bits"
READ_PAST_END = "a node read bits that were not sent"
NO_SUCH_PORT = "a node used a port that it does not have"
NO_CLOCK = "a phase that the root starts alone has no common round number"
NO_ORACLE = "the routing oracle was not declared"
NO_SUCH_ADDRESS = "the routing oracle was asked for an address that no node has"
NOT_IN_FUTURE = "a node cannot wake now or earlier, nor finish in the past"
ONLY_ROOT_ENDS = "a phase can end only when the root says so"
DISAGREEMENT = "nodes disagree on the round in which the phase ends"
STALLED = "the network fell silent before the root finished; silence does not end a phase"
UNFINISHED = "the phase ended while a message or a wake-up was pending"
