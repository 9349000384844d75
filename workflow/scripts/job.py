from starmesh.studies.pipeline.job import main

main(snakemake)  # noqa: F821 (Snakemake defines it)
