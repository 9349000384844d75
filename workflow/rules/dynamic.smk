# Graphs that change. The Schur family's rules build the graphs, the sites and the terminals.

dynamic = SchurJobs(study.dynamic.as_sweep(study.schur))
for stage in ("variants", "splits", "exacts"):
    setattr(schur, stage, getattr(dynamic, stage) | getattr(schur, stage))

EXHIBITS += ["dynamic/updates"]


def dynamic_seconds(wildcards):
    """Most of the time goes to rerunning LocalSC."""
    reruns = 1 + study.dynamic.updates / study.dynamic.interval
    return reruns * dynamic.cases[wildcards.case].cost.seconds


rule run_dynamic:
    input:
        code=code("dynamic.runs"),
        split=lambda w: split_file(dynamic.cases[w.case]),
        exact=lambda w: exact_file(dynamic.cases[w.case]),
    output:
        OUT / "{case}.csv",
    wildcard_constraints:
        case="dynamic/[^/]+",
    group:
        if_tiny("runs", dynamic_seconds)
    threads: lambda w: dynamic.cases[w.case].cost.threads
    resources:
        mem_mb=memory(lambda w: 4 * dynamic.cases[w.case].cost.megabytes),
        runtime=minutes(dynamic_seconds),
    params:
        dataset=lambda w: dynamic.cases[w.case].variant.dataset,
        runs=lambda w: list(dynamic.cases[w.case].runs),
        settings=lambda w: study.dynamic.plain()
        | {"dataset": dynamic.cases[w.case].variant.dataset},
        seed=study.seed,
    script:
        JOB


rule plot_dynamic:
    input:
        code=code("dynamic.figure"),
        runs=[f"{OUT}/{case}.csv" for case in dynamic.cases],
    output:
        figure_files("dynamic/updates"),
    group:
        "figures"
    params:
        settings=study.dynamic.plain(),
        notes=dataset_notes(*study.dynamic.dataset),
    script:
        JOB
