"""GraphML, through NetworkX's reader."""

import io
import warnings
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

from starmesh.io.containers import list_networkx
from starmesh.io.listing import Listing
from starmesh.io.options import ReadOptions
from starmesh.io.tables import columns
from starmesh.io.tables.layout import is_number
from starmesh.io.text import PathLike, read_bytes
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted


def list_graphml(path: PathLike, options: ReadOptions) -> Listing:
    import networkx as nx

    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.read_graphml(content, force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a whole GraphML file: {error}") from None
    defaults = graph.graph.get("edge_default", {})
    examples = dict(defaults)
    for _, _, data in graph.edges(data=True):
        examples.update(data)
    weight = _choose_attribute(examples, options, str(path))
    listing = list_networkx(graph, weight, defaults.get(weight) if weight else 1, str(path))
    if weight is None:
        return listing
    return replace(listing, meaning=columns.meaning_in(weight), notes=(f"attribute {weight!r}",))


def _choose_attribute(examples: dict[str, Any], options: ReadOptions, origin: str) -> str | None:
    chosen = columns.chosen_columns(options)
    if options.weights == "none" or (len(chosen) == 2 and options.weights is None):
        return None
    if len(chosen) == 3:
        if chosen[2] not in examples:
            raise InputError(
                f"{origin} has no edge attribute {chosen[2]!r}; it has {quoted(examples) or 'none'}"
            )
        return chosen[2]
    named = [name for name in examples if name.casefold() in ("weight", *columns.MEANINGS)]
    asked = [
        name for name in named if options.weights and columns.meaning_in(name) == options.weights
    ]
    numeric = [name for name, value in examples.items() if name != "id" and is_number(str(value))]
    candidates = asked or named or numeric
    if len(candidates) > 1:
        raise InputError(columns.ask_for_weight(origin, candidates))
    return candidates[0] if candidates else None
