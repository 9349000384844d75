# What jobs start from: their code and the public data files.

import re

from starmesh.studies.pipeline.public import DOWNLOADS, public_files
from starmesh.studies.pipeline.sources import Code

CODE = {job.code.name: job.code for job in JOBS}


def code(module, uses=()):
    """The `code` input of a rule whose function is in starmesh.studies.MODULE, or your MODULE.

    `uses` lists the functions that it calls by their "module:function".
    """
    named = Code(module, frozenset(uses))
    CODE[named.name] = named
    return f"{OUT}/code/{named.name}.txt"


rule collect_code:
    """Keep a copy of the source that a module's jobs run. Its hash is their code version."""
    input:
        lambda w: CODE[w.name].files(),
    output:
        f"{OUT}/code/{{name}}.txt",
    localrule: True
    params:
        checksum=lambda w: CODE[w.name].checksum(),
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
