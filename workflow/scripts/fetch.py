from starmesh.studies.pipeline.job import logged
from starmesh.studies.pipeline.public import fetch

with logged(snakemake.log):  # noqa: F821 (Snakemake defines it)
    fetch(snakemake.wildcards.name)  # noqa: F821
