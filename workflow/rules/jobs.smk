# One rule for each function that the study's Job records name.

from starmesh.studies.pipeline.plan import name_pattern


def add_rule(jobs):
    named = {job.name: job for job in jobs}

    rule:
        name:
            jobs[0].rule
        input:
            unpack(lambda w: named[w.job].input_paths(OUT)),
            code=lambda w: code(*named[w.job].code),
        output:
            [f"{OUT}/{{job}}{ending}" for ending in jobs[0].endings],
        wildcard_constraints:
            job=name_pattern(jobs),
        group:
            lambda w: named[w.job].group
        threads: lambda w: named[w.job].cost.threads
        resources:
            mem_mb=lambda w, attempt: named[w.job].cost.mem_mb(attempt),
            runtime=lambda w, attempt: named[w.job].cost.minutes(attempt),
        params:
            arguments=lambda w: named[w.job].params,
            fingerprint=lambda w: named[w.job].fingerprint,
        script:
            JOB


for rule_name in dict.fromkeys(job.rule for job in JOBS):
    add_rule([job for job in JOBS if job.rule == rule_name])
