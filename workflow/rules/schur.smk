# Dataset, sites, exact result, protocol runs, then figures, tables and the scorecard.

import csv

from starmesh.studies.schur.plan import SchurJobs

SCHUR = OUT / "schur"
PUBLISHED = "data/published/schur.csv"
FAN_IN = 100
schur = SchurJobs(study.schur)

with open(PUBLISHED, encoding="utf-8") as file:
    SCORED = sorted(set(schur.sweeps) & {row["figure"] for row in csv.DictReader(file)})

EXHIBITS += ["scorecard"] if SCORED else []
EXHIBITS += [f"schur/{sweep}" for sweep in schur.sweeps]
EXHIBITS += [f"schur/datasets/{dataset}" for dataset in study.schur.datasets]
for name, sweep in schur.sweeps.items():
    datasets = {dataset: study.schur.datasets[dataset].plain() for dataset in sweep.dataset}
    EXHIBIT_SETTINGS[f"schur/{name}"] = sweep.plain() | {"dataset": datasets}
for name, dataset in study.schur.datasets.items():
    EXHIBIT_SETTINGS[f"schur/datasets/{name}"] = dataset.plain()


def graph_file(case):
    return f"{SCHUR}/graphs/{case.variant.name}.npz"


def split_file(case):
    return f"{SCHUR}/splits/{case.split_name}.npz"


def exact_file(case):
    return f"{SCHUR}/exact/{case.exact_name}.npz"


def case_files(cases):
    return [f"{SCHUR}/runs/{case.name}.csv" for case in cases]


def run_files(sweep):
    cases = schur.of_sweep[sweep]
    if len(cases) <= FAN_IN:
        return case_files(cases)
    return [f"{SCHUR}/gathered/{sweep}/{first}.csv" for first in range(0, len(cases), FAN_IN)]


def sweeps_shown_as(kind):
    """A wildcard pattern for those sweeps' names; `$^` matches nothing."""
    return "|".join(name for name, sweep in schur.sweeps.items() if sweep.show == kind) or "$^"


def dataset_notes(*datasets):
    return " ".join(
        filter(None, dict.fromkeys(study.schur.datasets[name].note for name in datasets))
    )


def sweep_of(wildcards):
    return schur.sweeps[schur.cases[wildcards.case].sweep]


rule build_dataset:
    input:
        code=lambda w: code(f"schur.{schur.variants[w.variant].builder}"),
        file=lambda w: schur.variants[w.variant].files,
    output:
        SCHUR / "graphs/{variant}.npz",
    group:
        if_tiny("graphs", lambda w: schur.variants[w.variant].cost.seconds)
    threads: lambda w: schur.variants[w.variant].cost.threads
    resources:
        mem_mb=memory(lambda w: schur.variants[w.variant].cost.megabytes),
        runtime=minutes(lambda w: schur.variants[w.variant].cost.seconds),
    params:
        recipe=lambda w: schur.variants[w.variant].recipe,
        seed=study.seed,
    script:
        JOB


rule assign_sites:
    input:
        code=code("schur.splits"),
        dataset=lambda w: graph_file(schur.splits[w.split]),
    output:
        SCHUR / "splits/{split}.npz",
    group:
        if_tiny("inputs", lambda w: schur.splits[w.split].split_cost.seconds)
    resources:
        mem_mb=memory(lambda w: schur.splits[w.split].split_cost.megabytes),
        runtime=minutes(lambda w: schur.splits[w.split].split_cost.seconds),
    params:
        assignment=lambda w: schur.splits[w.split].assignment,
        sites=lambda w: schur.splits[w.split].sites,
        seed=study.seed,
    script:
        JOB


rule solve_exact:
    input:
        code=code("schur.exact"),
        dataset=lambda w: graph_file(schur.exacts[w.exact]),
    output:
        SCHUR / "exact/{exact}.npz",
    group:
        if_tiny("inputs", lambda w: schur.exacts[w.exact].exact_cost.seconds)
    threads: lambda w: schur.exacts[w.exact].exact_cost.threads
    resources:
        mem_mb=memory(lambda w: schur.exacts[w.exact].exact_cost.megabytes),
        runtime=minutes(lambda w: schur.exacts[w.exact].exact_cost.seconds),
    params:
        rate=lambda w: schur.exacts[w.exact].rate,
        runs=lambda w: list(schur.exacts[w.exact].batch),
        seed=study.seed,
    script:
        JOB


rule run_protocols:
    input:
        code=code("schur.runs"),
        split=lambda w: split_file(schur.cases[w.case]),
        exact=lambda w: exact_file(schur.cases[w.case]),
    output:
        SCHUR / "runs/{case}.csv",
    group:
        if_tiny("runs", lambda w: schur.cases[w.case].cost.seconds)
    threads: lambda w: schur.cases[w.case].cost.threads
    resources:
        mem_mb=memory(lambda w: schur.cases[w.case].cost.megabytes),
        runtime=minutes(lambda w: schur.cases[w.case].cost.seconds),
    params:
        labels=lambda w: schur.cases[w.case].labels(),
        runs=lambda w: list(schur.cases[w.case].runs),
        requests=lambda w: schur.cases[w.case].requests,
        weight_bits=lambda w: sweep_of(w).weight_bits,
        seed=study.seed,
    script:
        JOB


rule gather_runs:
    """Join a large sweep's runs in parts: Snakemake's time is quadratic in a job's inputs."""
    input:
        lambda w: case_files(schur.of_sweep[w.sweep][int(w.first) :][:FAN_IN]),
    output:
        SCHUR / "gathered/{sweep}/{first}.csv",
    localrule: True
    shell:
        "awk 'NR == 1 || FNR > 1' {input:q} > {output:q}"


rule plot_curves:
    input:
        code=code("schur.curves"),
        runs=lambda w: run_files(w.sweep),
        published=PUBLISHED,
    output:
        figure_files("schur/{sweep}"),
    wildcard_constraints:
        sweep=sweeps_shown_as("curves"),
    group:
        "figures"
    params:
        sweep=lambda w: w.sweep,
        notes=lambda w: dataset_notes(*schur.sweeps[w.sweep].dataset),
    script:
        JOB


rule tabulate_sweep:
    input:
        code=code("schur.table"),
        runs=lambda w: run_files(w.sweep),
        published=PUBLISHED,
    output:
        table_files("schur/{sweep}"),
    wildcard_constraints:
        sweep=sweeps_shown_as("table"),
    group:
        "figures"
    params:
        sweep=lambda w: w.sweep,
        notes=lambda w: dataset_notes(*schur.sweeps[w.sweep].dataset),
    script:
        JOB


rule plot_tradeoff:
    input:
        code=code("schur.tradeoff"),
        runs=lambda w: run_files(w.sweep),
    output:
        figure_files("schur/{sweep}"),
    wildcard_constraints:
        sweep=sweeps_shown_as("tradeoff"),
    group:
        "figures"
    params:
        sweep=lambda w: w.sweep,
        weight_bits=lambda w: schur.sweeps[w.sweep].weight_bits,
        notes=lambda w: dataset_notes(*schur.sweeps[w.sweep].dataset),
    script:
        JOB


rule draw_dataset:
    input:
        code=code("schur.picture"),
        dataset=lambda w: graph_file(schur.pictures[w.dataset]),
        split=lambda w: split_file(schur.pictures[w.dataset]),
        exact=lambda w: exact_file(schur.pictures[w.dataset]),
    output:
        figure_files("schur/datasets/{dataset}"),
    group:
        if_tiny("figures", lambda w: schur.pictures[w.dataset].split_cost.seconds)
    resources:
        mem_mb=memory(lambda w: schur.pictures[w.dataset].split_cost.megabytes),
        runtime=minutes(lambda w: schur.pictures[w.dataset].split_cost.seconds),
    params:
        labels=lambda w: schur.pictures[w.dataset].labels(),
        notes=lambda w: dataset_notes(w.dataset),
    script:
        JOB


rule score_reproduction:
    input:
        code=code("schur.scorecard"),
        runs=[run_files(sweep) for sweep in SCORED],
        published=PUBLISHED,
        causes="data/published/causes.csv",
    output:
        multiext(f"{FIGURES}/scorecard", ".md", ".csv"),
    group:
        "figures"
    script:
        JOB
