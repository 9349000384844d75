usage:
  mandatory-flags:
    desc: >-
      The Snakefile imports the starmesh package, which is on no package index. Run
      `pip install ".[study]"` in a clone, then run Snakemake there or in a folder from `starmesh init`.
    flags: --configfile config/default.yaml
  software-stack-deployment:
    conda: true
  report: true
