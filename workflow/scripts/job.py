from starmesh.studies.pipeline.job import run_job

run_job(snakemake)  # noqa: F821 (Snakemake defines it)
