# What jobs start from: their code and the public data files.

import re

from starmesh.studies.pipeline.public import DOWNLOADS, public_files


rule collect_code:
    """Keep a copy of the source that a module's jobs run. Its hash is their code version."""
    input:
        lambda w: CODE[w.name].files(),
    output:
        f"{OUT}/code/{{name}}.txt",
    log:
        f"{LOGS}/collect_code/{{name}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=50,
        disk_mb=lambda w: 1 + sum(file.stat().st_size for file in CODE[w.name].files()) // 10**6,
    params:
        checksum=lambda w: CODE[w.name].checksum(),
    shell:
        "cat {input:q} > {output:q} 2> {log:q}"


rule fetch_public_file:
    output:
        DOWNLOADS / "{name}",
    log:
        f"{LOGS}/fetch_public_file/{{name}}.log",
    wildcard_constraints:
        name="|".join(map(re.escape, public_files())),
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=200,
        disk_mb=1,  # the largest file in data/public.csv has 0.9 MB
    script:
        "../scripts/fetch.py"
