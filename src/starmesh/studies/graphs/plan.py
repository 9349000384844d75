"""The job that builds a dataset."""

from starmesh.studies.graphs.config import Points, Source
from starmesh.studies.pipeline.plan import Cost, Job

THREADED_EDGES = 5e6
MAX_THREADS = 8


def threads_for(edges: float) -> int:
    """Small graphs get one thread: their jobs are many, and gain nothing from more."""
    return MAX_THREADS if edges >= THREADED_EDGES else 1


def dataset_job(name: str, source: Source, weights: str, runs: int, purpose: str, seed: int) -> Job:
    """A random source is drawn once per run, and any other once."""
    edges, draws = source.size()[1], runs if source.IS_RANDOM else 1
    bytes_per_edge = 30 if edges >= THREADED_EDGES and isinstance(source, Points) else 150
    recipe = {"recipe": source.recipe(), "weights": weights, "draws": draws}
    return Job(
        "graphs.archive:build_dataset",
        name,
        (".npz",),
        params=recipe | {"purpose": purpose, "seed": seed},
        data_files=source.data_files(),
        uses=source.code(),
        cost=Cost(1e-6 * bytes_per_edge * edges * draws, 5e-7 * edges * draws, threads_for(edges)),
        stage="graphs",
    )
