# Snakemake reads this for every run.
rerun-incomplete: true  # a killed run resumes by itself
nolock: true  # a study locks its own folder, with a lock that a killed run cannot leave behind
scheduler: greedy
show-failed-logs: true
default-resources:  # for rules that you add; the others size themselves from their input
  mem_mb: 1000 * attempt
  runtime: 5 * attempt
  disk_mb: 10
