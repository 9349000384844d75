# Spanners: one job for each graph of each sweep, then the figures and two tables.

from starmesh.studies.spanners.config import OURS_AND_PAPER

SPANNERS = OUT / "spanners"
spanners = study.spanners
SPANNER_RIVALRIES = [
    name
    for name, sweep in spanners.sweeps.items()
    if "paper" in sweep.methods and max(sweep.stretch) >= 2 and set(sweep.methods) - OURS_AND_PAPER
]

EXHIBITS += [f"spanners/{sweep}" for sweep in spanners.sweeps]
EXHIBITS += ["spanners/losses"] if SPANNER_RIVALRIES else []
EXHIBITS += ["spanners/bounds"] if spanners.bounds else []


def spanner_runs(*sweeps):
    return [
        f"{SPANNERS}/runs/{sweep}/{graph}.csv"
        for sweep in sweeps
        for graph in spanners.sweeps[sweep].graphs
    ]


def spanner_file(wildcards):
    file = spanners.graphs[wildcards.graph].file
    return [locate(file)] if file else []


def spanner_megabytes(name, sizes):
    """The edges in several copies, and the tables of distances."""
    graph = spanners.graphs[name]
    n = max(sizes or [graph.vertices or 10**5])
    return 1000 + 200e-6 * n * (graph.k or (graph.probability or 0) * n / 2 or 10)


def spanner_seconds(wildcards):
    """Most of the time goes to breadth-first searches, of which each root has one."""
    sweep = spanners.sweeps[wildcards.sweep]
    size = sum(sweep.vertices or [spanners.graphs[wildcards.graph].vertices or 10**4])
    searches = sum(count + 300 for count in sweep.count) * len(sweep.stretch) * spanners.runs
    return 2e-6 * size * searches * sum(sweep.sites)


rule run_spanners:
    input:
        code=code("spanners.runs"),
        file=spanner_file,
    output:
        SPANNERS / "runs/{sweep}/{graph}.csv",
    group:
        if_tiny("runs", spanner_seconds)
    threads: 1
    resources:
        mem_mb=memory(lambda w: spanner_megabytes(w.graph, spanners.sweeps[w.sweep].vertices)),
        runtime=minutes(spanner_seconds),
    params:
        name=lambda w: w.graph,
        graph=lambda w: spanners.graphs[w.graph].plain(),
        sweep=lambda w: spanners.sweeps[w.sweep].plain() | {"graphs": [w.graph]},
        runs=spanners.runs,
        seed=study.seed,
    script:
        JOB


rule plot_spanner_sweep:
    input:
        code=code("spanners.figures"),
        runs=lambda w: spanner_runs(w.sweep),
    output:
        figure_files("spanners/{sweep}"),
    wildcard_constraints:
        sweep="|".join(spanners.sweeps) or "$^",
    group:
        "figures"
    params:
        sweep=lambda w: spanners.sweeps[w.sweep].plain(),
    script:
        JOB


rule tabulate_spanner_losses:
    input:
        code=code("spanners.tables"),
        runs=spanner_runs(*SPANNER_RIVALRIES),
    output:
        table_files("spanners/losses"),
    group:
        "figures"
    script:
        JOB


if spanners.bounds:

    rule run_spanner_bounds:
        input:
            code=code("spanners.runs"),
        output:
            SPANNERS / "bounds.csv",
        threads: 1
        resources:
            mem_mb=memory(spanner_megabytes(spanners.bounds.graph, spanners.bounds.vertices)),
            runtime=minutes(0.05 * max(spanners.bounds.vertices) * spanners.runs),
        params:
            graph=spanners.graphs[spanners.bounds.graph].plain(),
            bounds=spanners.bounds.plain(),
            runs=spanners.runs,
            seed=study.seed,
        script:
            JOB

    rule tabulate_spanner_bounds:
        input:
            code=code("spanners.tables"),
            runs=SPANNERS / "bounds.csv",
        output:
            table_files("spanners/bounds"),
        group:
            "figures"
        script:
            JOB
