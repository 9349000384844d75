"""The boundary: the vertices that have edges at more than one site."""

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.support.arrays import Mask, Vertices


def announce_kept(sites: Sites, terminals: Vertices) -> Vertices:
    """The terminals and the boundary together. Each site learns which of its vertices they are.

    The paper takes the boundary as given. Here it costs two rounds, on their own ledger line.
    """
    with sites.phase("boundary"):
        touched = sites.ask(list_vertices)
        keep = np.bincount(np.concatenate(touched), minlength=sites.n) > 1
        keep[terminals] = True
        sites.ask_each(note_kept, {index: (keep[own],) for index, own in enumerate(touched)})
    return np.flatnonzero(keep).astype(np.int32)


def kept_vertices(site: Site) -> Vertices:
    """The site's own vertices that it must not eliminate, in rising order."""
    kept: Vertices = site.memory["kept"]
    return kept


@site_task
def list_vertices(site: Site) -> Vertices:
    return site.vertices


@site_task
def note_kept(site: Site, keep: Mask) -> None:
    site.memory["kept"] = site.vertices[keep]
