"""Studies: typed settings, the jobs that Snakemake runs, and their tables, figures and report."""
