# What jobs start from: their code and the public data files.

import re

from starmesh.studies.pipeline.public import DOWNLOADS, locate, public_files
from starmesh.studies.pipeline.sources import source_files


def code(module):
    """The `code` input of a rule whose function is in starmesh.studies.MODULE."""
    return f"{OUT}/code/{module}.txt"


rule collect_code:
    """Keep a copy of the source that a module's jobs run. Its hash is their code version."""
    input:
        lambda wildcards: source_files(f"starmesh.studies.{wildcards.module}"),
    output:
        code("{module}"),
    localrule: True
    shell:
        "cat {input:q} > {output:q}"


rule fetch_public_file:
    output:
        DOWNLOADS / "{name}",
    wildcard_constraints:
        name="|".join(map(re.escape, public_files())),
    priority: 100
    localrule: True
    shell:
        "{sys.executable:q} -m starmesh.studies.pipeline.public {wildcards.name:q}"
