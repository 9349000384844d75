"""What Snakemake's rules run on: jobs, their inputs and their folder."""
