"""What a weight can mean, and what the name of a column or attribute says about that."""

import re
from typing import Literal

Unit = Literal["conductance", "length"]
"""What an algorithm works in."""
Quantity = Literal["conductance", "resistance", "length"]
"""What a weight can be."""

_WORDS: dict[str, Quantity] = {
    "conductance": "conductance",
    "admittance": "conductance",
    "susceptance": "conductance",
    "resistance": "resistance",
    "reactance": "resistance",
    "impedance": "resistance",
    "ohm": "resistance",
    "length": "length",
    "distance": "length",
}
_NEGATIONS = {"inv", "inverse", "reciprocal"}


def words_of(name: str) -> list[str]:
    """A name's words in lower case: "LineLength (km)" has line, length and km."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def meaning_in(name: object) -> Quantity | None:
    """What a name such as "Length (m)" or "resistance_ohms" says that its values are."""
    words = words_of(str(name))
    if _NEGATIONS.intersection(words) or re.match(r"\s*1\s*/", str(name)):
        return None
    return next(filter(None, (_WORDS.get(word.removesuffix("s")) for word in words)), None)
