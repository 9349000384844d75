"""The point sets of Zhu, Liu and Bi (ICML 2021), with the settings of their released code."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.graphs.knn import Similarity, mutual_knn
from starmesh.support.arrays import Floats
from starmesh.support.errors import InputError

GAUSSIAN_CENTRES = np.array([[0.0, 0.0], [2.0, 0.0], [1.0, 1.0], [1.0, -1.0]])


@dataclass(frozen=True, eq=False)
class PointGraph:
    """A graph whose vertex i is the point in row i."""

    graph: Graph
    points: Floats


def circles(
    rng: np.random.Generator,
    n: int = 2000,
    k: int = 20,
    sigma: float = 20.0,
    similarity: Similarity = "reciprocal",
) -> PointGraph:
    """Half the points on a circle of radius 1 and half on one of 1.05, at uniform angles."""
    angles = rng.uniform(0, 2 * np.pi, n)
    radii = np.where(np.arange(n) < n // 2, 1.0, 1.05)
    points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return PointGraph(mutual_knn(points, k, sigma, similarity), points)


def gaussians(
    rng: np.random.Generator,
    n: int = 2000,
    k: int = 16,
    sigma: float = 10.0,
    similarity: Similarity = "reciprocal",
) -> PointGraph:
    """A quarter of the points around each of four centres, with covariance 0.1·I."""
    points = GAUSSIAN_CENTRES[np.arange(n) * 4 // n] + rng.normal(0, np.sqrt(0.1), (n, 2))
    return PointGraph(mutual_knn(points, k, sigma, similarity), points)


def photo(
    path: Path,
    k: int = 37,
    sigma: float = 5.0,
    similarity: Similarity = "reciprocal",
    step: int = 4,
    resize: tuple[int, int] | None = None,
) -> PointGraph:
    """The graph of a photo's pixels. The defaults turn the authors' photo into Sculpture."""
    points = photo_points(path, step, resize)
    return PointGraph(mutual_knn(points, k, sigma, similarity), points)


def photo_points(path: Path, step: int = 1, resize: tuple[int, int] | None = None) -> Floats:
    """(row, column, R, G, B) of every `step`-th row and column, after resizing to (rows, columns).

    Rows and columns are counted after the step, and colours run from 0 to 255.
    """
    from PIL import Image

    try:
        with Image.open(path) as file:
            image = file.convert("RGB")
    except OSError as error:
        raise InputError(f"{path} cannot be read as a photo: {error}") from error
    pixels = np.asarray(image.resize(resize[::-1]) if resize else image)[::step, ::step]
    places = np.indices(pixels.shape[:2]).reshape(2, -1).T
    return np.hstack([places, pixels.reshape(-1, 3)]).astype(np.float64)


def bundled_photo(name: str) -> Path:
    """The path of china.jpg or flower.jpg, found without importing scikit-learn."""
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise InputError(f"{name} comes with scikit-learn, which the `study` extra installs")
    return Path(package.origin).parent / "datasets" / "images" / name
