"""Stage 2: each draw's edges, dealt to the sites."""

from pathlib import Path

from starmesh.graphs import assignment as rules
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.studies.schur.archive import Archive, Arrays, pack


def assign_sites(dataset: Path, assignment: str, sites: int, seed: int) -> Arrays:
    archive = Archive(dataset)
    arrays: Arrays = {}
    for draw in range(archive.draws):
        graph = archive.graph(f"{draw}")
        if assignment == "random":
            parts = rules.at_random(graph, sites, stream(seed, draw, "assignment"))
        elif assignment == "metis":
            parts = rules.by_metis(graph, sites, derived_seed(seed, draw, "assignment"))
        else:
            rule = rules.by_sectors if assignment == "sectors" else rules.by_strips
            parts = rule(graph, archive.array(f"{draw}/points"), sites)
        for site, part in enumerate(parts):
            arrays |= pack(f"{draw}/{site}", part)
    return arrays
