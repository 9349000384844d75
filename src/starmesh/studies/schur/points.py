"""Stage 1 for points and photos: the mutual k-nearest-neighbour graph."""

from pathlib import Path

from starmesh.graphs import datasets
from starmesh.studies.pipeline.randomness import stream
from starmesh.studies.schur.archive import Arrays, pack
from starmesh.studies.schur.config import Photo, Synthetic


def build_dataset(recipe: Synthetic | Photo, seed: int, file: list[Path]) -> Arrays:
    """`file` holds the photo's path, if there is one."""
    shape = recipe.k, recipe.sigma, recipe.kernel
    if isinstance(recipe, Photo):
        draws = [datasets.photo(file[0], *shape, recipe.step, recipe.resize)]
    else:
        generate = datasets.circles if recipe.kind == "circles" else datasets.gaussians
        draws = [
            generate(stream(seed, run, "points"), recipe.n, *shape) for run in range(recipe.runs)
        ]
    arrays: Arrays = {}
    for index, draw in enumerate(draws):
        arrays |= pack(f"{index}", draw.graph) | {f"{index}/points": draw.points}
    return arrays
