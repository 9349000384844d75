# The study's Job records become rules, one per function that they name.

from starmesh.studies.pipeline.plan import Cost, name_pattern

for rule_name in dict.fromkeys(job.rule for job in JOBS):
    jobs = [job for job in JOBS if job.rule == rule_name]

    rule:
        name:
            rule_name
        input:
            unpack(from_record(jobs, lambda job: job.input_paths(OUT))),
            code=from_record(jobs, lambda job: code(*job.code)),
        output:
            [f"{OUT}/{{job}}{ending}" for ending in jobs[0].endings],
        log:
            f"{LOGS}/{rule_name}/{{job}}.log",
        wildcard_constraints:
            job=name_pattern(jobs),
        group:
            from_record(jobs, lambda job: job.group)
        conda:
            ENVIRONMENT
        threads: from_record(jobs, lambda job: job.cost.threads)
        resources:
            mem_mb=by_attempt(jobs, Cost.mem_mb),
            runtime=by_attempt(jobs, Cost.minutes),
            disk_mb=from_record(jobs, lambda job: job.cost.disk_mb),
        params:
            arguments=from_record(jobs, lambda job: job.params),
            fingerprint=from_record(jobs, lambda job: job.fingerprint),
        script:
            JOB
