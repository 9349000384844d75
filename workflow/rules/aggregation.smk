# Networks, CONGEST runs on them, then figures and tables.

AGGREGATION = OUT / "aggregation"
aggregation = study.aggregation
aggregation_sweeps = aggregation.sweeps()
aggregation_cases = aggregation.cases()
topologies = {case.topology.name: case.topology for case in aggregation_cases.values()}

AGGREGATION_FIGURES = ["size", "degree", "distribution", "phases"]
AGGREGATION_TABLES = ["table-1", "crossovers"]
EXHIBITS += [f"aggregation/{name}" for name in AGGREGATION_FIGURES + AGGREGATION_TABLES]
EXHIBITS += ["aggregation/techniques"] + ["aggregation/networks"] * bool(aggregation.graphs)

# Delivery is measured wherever the paper's algorithms, which use it, would run.
ROUTED_SIZE = max(aggregation.largest.get("paper", max(aggregation.sizes)), min(aggregation.sizes))
ROUTED = [case for case in aggregation_sweeps["size"] if case.topology.size <= ROUTED_SIZE]
WALKED = aggregation_sweeps["distribution"][0]


def network_file(case):
    return f"{AGGREGATION}/networks/{case.topology.name}.npz"


def aggregation_runs(sweep):
    return [f"{AGGREGATION}/runs/{case.name}.csv" for case in aggregation_sweeps[sweep]]


def own_graph(wildcards):
    return aggregation.graphs.get(topologies[wildcards.network].own)


rule build_network:
    input:
        code=code("aggregation.networks"),
        file=lambda w: [locate(own_graph(w).file)] if own_graph(w) else [],
    output:
        AGGREGATION / "networks/{network}.npz",
    group:
        "graphs"
    resources:
        mem_mb=memory(lambda w: topologies[w.network].weight * (1 + aggregation.runs) / 5e3),
        runtime=minutes(lambda w: topologies[w.network].weight * aggregation.runs / 1e6),
    params:
        log_size=lambda w: topologies[w.network].size,
        degree=lambda w: topologies[w.network].degree,
        runs=lambda w: aggregation.runs_on(topologies[w.network]),
        columns=lambda w: own_graph(w) and own_graph(w).columns,
        seed=study.seed,
    script:
        JOB


rule run_aggregation:
    input:
        code=code("aggregation.runs"),
        network=lambda w: network_file(aggregation_cases[w.case]),
    output:
        AGGREGATION / "runs/{case}.csv",
    group:
        if_tiny("runs", lambda w: aggregation.seconds(aggregation_cases[w.case]))
    resources:
        mem_mb=memory(lambda w: aggregation.megabytes(aggregation_cases[w.case])),
        runtime=minutes(lambda w: aggregation.seconds(aggregation_cases[w.case])),
    params:
        name=lambda w: aggregation_cases[w.case].topology.name,
        distribution=lambda w: aggregation_cases[w.case].values,
        methods=lambda w: list(aggregation_cases[w.case].methods),
        runs=lambda w: aggregation.runs_on(aggregation_cases[w.case].topology),
        seed=study.seed,
    script:
        JOB


rule measure_techniques:
    input:
        code=code("aggregation.techniques"),
        network=network_file(WALKED),
        routed=[network_file(case) for case in ROUTED],
    output:
        AGGREGATION / "techniques.csv",
    resources:
        mem_mb=memory(max(map(aggregation.megabytes, [WALKED, *ROUTED]))),
        runtime=minutes(sum(map(aggregation.seconds, [WALKED, *ROUTED])) / 20),
    params:
        degree=aggregation.degree,
        runs=aggregation.runs_on(WALKED.topology),
        seed=study.seed,
    script:
        JOB


rule plot_aggregation:
    input:
        code=code("aggregation.sweeps"),
        by_size=aggregation_runs("size"),
        by_degree=aggregation_runs("degree"),
        by_distribution=aggregation_runs("distribution"),
    output:
        [file for name in AGGREGATION_FIGURES for file in figure_files(f"aggregation/{name}")],
    group:
        "figures"
    script:
        JOB


rule tabulate_aggregation:
    input:
        code=code("aggregation.growth"),
        runs=aggregation_runs("size"),
    output:
        [file for name in AGGREGATION_TABLES for file in table_files(f"aggregation/{name}")],
    group:
        "figures"
    script:
        JOB


rule tabulate_own_networks:
    input:
        code=code("aggregation.growth"),
        runs=aggregation_runs("graphs"),
    output:
        table_files("aggregation/networks"),
    group:
        "figures"
    script:
        JOB


rule plot_techniques:
    input:
        code=code("aggregation.technique_figure"),
        runs=rules.measure_techniques.output[0],
    output:
        figure_files("aggregation/techniques"),
    group:
        "figures"
    script:
        JOB
