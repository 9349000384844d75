"""Stage 1 for a user's own graph."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from starmesh.io.options import ReadOptions
from starmesh.io.read import read_graph
from starmesh.studies.schur.archive import Arrays, pack
from starmesh.studies.schur.config import GraphFile


def build_dataset(recipe: GraphFile, seed: int, file: list[Path]) -> Arrays:
    reading = ReadOptions(
        **recipe.model_dump(include={field.name for field in fields(ReadOptions)})
    )
    labelled = read_graph(file[0], reading, "conductance")
    print(f"{file[0]}: {labelled.summary()}")
    ground = [] if labelled.ground is None else [labelled.ground]
    return pack("0", labelled.graph) | {"0/ground": np.array(ground, np.int32)}
