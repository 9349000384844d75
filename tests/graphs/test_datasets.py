import numpy as np
import pytest
from PIL import Image

from starmesh.graphs import datasets
from starmesh.support.errors import InputError


def test_sculpture_has_the_published_size(public_file):
    graph = datasets.photo(public_file("sculpture.jpg")).graph
    assert (graph.n, graph.m) == (6600, 99_358)


def test_circles_and_gaussians_have_about_the_published_sizes():
    circles = datasets.circles(np.random.default_rng(0))
    radii = np.hypot(*circles.points.T)
    np.testing.assert_allclose(radii, np.repeat([1, 1.05], 1000))
    assert circles.graph.m == pytest.approx(17_000, rel=0.05)
    gaussians = datasets.gaussians(np.random.default_rng(0))
    clouds = gaussians.points.reshape(4, 500, 2)
    np.testing.assert_allclose(clouds.mean(axis=1), [[0, 0], [2, 0], [1, 1], [1, -1]], atol=0.05)
    np.testing.assert_allclose(clouds.var(axis=1), 0.1, rtol=0.2)
    assert gaussians.graph.m == pytest.approx(12_100, rel=0.05)


def test_pixels_come_row_by_row(tmp_path):
    pixels = np.arange(3 * 4 * 3, dtype=np.uint8).reshape(3, 4, 3)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    assert datasets.photo_points(tmp_path / "photo.png", step=2).tolist() == [
        [0, 0, 0, 1, 2],
        [0, 1, 6, 7, 8],
        [1, 0, 24, 25, 26],
        [1, 1, 30, 31, 32],
    ]
    resized = datasets.photo_points(datasets.bundled_photo("china.jpg"), resize=(5, 2))
    assert resized[-1, :2].tolist() == [4, 1]


def test_a_file_that_is_no_photo_is_named(tmp_path):
    (tmp_path / "notes.jpg").write_text("hello")
    with pytest.raises(InputError, match=r"notes\.jpg"):
        datasets.photo(tmp_path / "notes.jpg")
