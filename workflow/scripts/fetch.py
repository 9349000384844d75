from starmesh.studies.pipeline.job import errors_in_one_line, write_output_to
from starmesh.studies.pipeline.public import fetch

write_output_to(snakemake.log)  # noqa: F821 (Snakemake defines it)
with errors_in_one_line():
    fetch(snakemake.wildcards.name)  # noqa: F821
