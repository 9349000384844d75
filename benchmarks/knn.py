"""The Beach graph (46,112 points, k = 4,000) by starmesh and by scikit-learn, on equal threads.

Each contestant runs in its own process, so that peak memory is its own. The time is that of the
whole weighted graph, from the points.
"""

import argparse
import json
import subprocess
import sys
import time

import numpy as np

from starmesh.graphs.datasets import bundled_photo, photo_points
from starmesh.studies.pipeline.job import peak_memory_mb

SIGMA = 5.0
CONTESTANTS = ["starmesh", "sklearn-brute", "sklearn-kd_tree"]


def with_starmesh(points, k):
    from starmesh.graphs.knn import mutual_knn

    mutual_knn(points[:2000], 1000, SIGMA, "reciprocal")  # load the compiled kernels
    started = time.perf_counter()
    graph = mutual_knn(points, k, SIGMA, "reciprocal")
    return time.perf_counter() - started, graph.m


def with_sklearn(points, k, algorithm):
    from sklearn.neighbors import NearestNeighbors

    started = time.perf_counter()
    search = NearestNeighbors(n_neighbors=k, algorithm=algorithm, n_jobs=-1).fit(points)
    graph = search.kneighbors_graph(points, mode="distance")
    graph = graph.minimum(graph.T)  # keeps mutual pairs, and drops each point's 0 to itself
    graph.data **= -2
    graph.data /= -2 * SIGMA**2
    np.exp(graph.data, out=graph.data)
    return time.perf_counter() - started, graph.nnz // 2


def run_one(name, rows, k):
    points = photo_points(bundled_photo("china.jpg"), resize=(rows, 88))
    if name == "starmesh":
        seconds, edges = with_starmesh(points, k)
    else:
        seconds, edges = with_sklearn(points, k, name.removeprefix("sklearn-"))
    print(json.dumps({"seconds": seconds, "megabytes": peak_memory_mb(), "edges": edges}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=524)
    parser.add_argument("-k", type=int, default=4000)
    parser.add_argument("--only", choices=CONTESTANTS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        return run_one(options.only, options.rows, options.k)
    print("| | Seconds | Peak MB | Edges | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|--:|")
    ours = None
    for name in CONTESTANTS:
        command = [sys.executable, __file__, *sys.argv[1:], "--only", name]
        result = json.loads(subprocess.check_output(command))
        ours = ours or result
        # scikit-learn breaks ties in its own way, which moves a few edges.
        assert abs(result["edges"] - ours["edges"]) <= 1e-3 * ours["edges"], "the graphs disagree"
        print(
            f"| {name} | {result['seconds']:.1f} | {result['megabytes']:,} | {result['edges']:,} "
            f"| {result['seconds'] / ours['seconds']:.1f} "
            f"| {result['megabytes'] / ours['megabytes']:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
