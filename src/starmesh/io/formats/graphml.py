"""GraphML. Every edge counts, however deep its graph is nested and whatever its id."""

import re
from typing import IO
from xml.parsers import expat

import numpy as np

from starmesh.graphs.labelled import HAS_GROUND, LabelledGraph
from starmesh.graphs.labels import Labels
from starmesh.io.attributes import AttributedEdges
from starmesh.io.listing import Listing
from starmesh.io.options import ReadOptions
from starmesh.io.tables.cells import ROWS_AT_ONCE
from starmesh.io.text import PathLike, read_bytes
from starmesh.support.errors import InputError

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Attributes = dict[str, str]


def list_graphml(path: PathLike, options: ReadOptions) -> Listing:
    document = _Document(str(path))
    try:
        document.parser.Parse(read_bytes(path), True)
    except (expat.ExpatError, LookupError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a whole GraphML file: {cause}") from None
    edges = document.edges()
    return edges.listing(edges.find_weight(options))


def write_graphml(stream: IO[bytes], labelled: LabelledGraph) -> None:
    """Streamed, because NetworkX's writer builds the whole document at a kilobyte an edge."""
    from xml.sax.saxutils import quoteattr

    marks: list[tuple[str, str, str]] = []
    if labelled.meaning:
        marks.append(("weight_meaning", "string", labelled.meaning))
    if labelled.ground is not None:
        marks.append((HAS_GROUND, "boolean", "true"))
    ids = [quoteattr(str(label)) for label in labelled.labels.values]
    head = [
        '<?xml version="1.0" encoding="utf-8"?>',
        f'<graphml xmlns="{NAMESPACE}">',
        '<key id="w" for="edge" attr.name="weight" attr.type="double"/>',
        *(
            f'<key id="{key}" for="graph" attr.name="{key}" attr.type="{kind}"/>'
            for key, kind, _ in marks
        ),
        '<graph edgedefault="undirected">',
        *(f'<data key="{key}">{value}</data>' for key, _, value in marks),
        *(f"<node id={name}/>" for name in ids),
    ]
    stream.write("\n".join([*head, ""]).encode())
    edges = labelled.graph.edges()
    for start in range(0, len(edges), ROWS_AT_ONCE):
        part = edges[start : start + ROWS_AT_ONCE]
        rows = zip(part.sources.tolist(), part.targets.tolist(), part.weights.tolist(), strict=True)
        lines = [
            f'<edge source={ids[u]} target={ids[v]}><data key="w">{weight!r}</data></edge>\n'
            for u, v, weight in rows
        ]
        stream.write("".join(lines).encode())
    stream.write(b"</graph>\n</graphml>\n")


class _Document:
    """Collects nodes and edges as the parser meets them. Values stay text."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._key_names: Attributes = {}
        self._edge_defaults: Attributes = {}
        self._nodes: dict[str, Attributes] = {}
        self._arcs: list[tuple[str, str, bool, Attributes]] = []
        self._about: Attributes | None = None
        self._directed = [False]  # of each graph that is open
        self._open: list[tuple[str, Attributes, Attributes]] = []  # tag, XML attributes, data
        self._text: list[str] = []
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append

    def edges(self) -> AttributedEdges:
        if self._about is None:
            raise InputError(f"{self._origin} holds no graph")
        directed = any(is_arc for _, _, is_arc, _ in self._arcs)
        arcs = self._arcs
        if directed:
            arcs = arcs + [(v, u, False, data) for u, v, is_arc, data in arcs if not is_arc]
        ids = list(dict.fromkeys([*self._nodes, *(end for arc in arcs for end in arc[:2])]))
        number = dict(zip(ids, range(len(ids)), strict=True))
        sources = np.array([number[arc[0]] for arc in arcs], np.int32)
        targets = np.array([number[arc[1]] for arc in arcs], np.int32)
        data = [arc[3] for arc in arcs]
        labels = Labels(self._igraph_names(ids) or ids)
        return AttributedEdges(
            self._origin, labels, sources, targets, data, directed, self._edge_defaults, self._about
        )

    def _igraph_names(self, ids: list[str]) -> list[str] | None:
        """igraph numbers its nodes n0, n1 and so on, and keeps their names in an attribute."""
        names = [data["name"] for data in self._nodes.values() if data.get("name")]
        numbered = len(set(names)) == len(ids) and ids == [f"n{v}" for v in range(len(ids))]
        return names if numbered else None

    def _start(self, name: str, attributes: Attributes) -> None:
        parent = self._open[-1][0] if self._open else None
        tag = "" if parent in ("data", "default", "") else name.removeprefix(NAMESPACE + " ")
        data: Attributes = {}
        if parent is None and tag != "graphml":
            raise InputError(f"{self._origin} is XML, but not GraphML")
        if tag in ("hyperedge", "locator"):
            self._refuse(f"a <{tag}> is not read")
        elif tag == "key":
            self._key_names[attributes["id"]] = attributes.get("attr.name", attributes["id"])
        elif tag == "graph":
            if parent == "graphml" and self._about is not None:
                self._refuse("a second graph starts here; save each to a file of its own")
            self._about = data if self._about is None else self._about
            self._directed.append(attributes.get("edgedefault") == "directed")
        elif tag == "node":
            data = self._nodes.setdefault(attributes["id"], data)
        elif tag == "edge":
            is_arc = attributes.get("directed", str(self._directed[-1])).lower() in ("true", "1")
            self._arcs.append((attributes["source"], attributes["target"], is_arc, data))
        self._open.append((tag, attributes, data))
        self._text.clear()

    def _end(self, name: str) -> None:
        tag, attributes, _ = self._open.pop()
        value = "".join(self._text).strip() if tag in ("data", "default") else ""
        self._text.clear()
        if tag == "graph":
            self._directed.pop()
        elif tag == "data" and value:
            self._open[-1][2][self._key_names.get(attributes["key"], attributes["key"])] = value
        elif tag == "default" and value:
            key = self._open[-1][1]
            if key.get("for", "all") in ("edge", "all"):
                self._edge_defaults[self._key_names[key["id"]]] = value

    def _refuse(self, reason: str) -> None:
        raise InputError(f"{self._origin}, row {self.parser.CurrentLineNumber}: {reason}")
