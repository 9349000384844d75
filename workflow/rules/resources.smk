# What jobs ask for. Each helper takes a number, or a function of the wildcards that gives one.

import math

import psutil

PYTHON_MB = 700  # the interpreter, its libraries and the compiler
TINY_SECONDS = 20

# On one machine, jobs that run side by side must fit in its memory together. A cluster sets --jobs.
ON_ONE_MACHINE = workflow.is_main_process and workflow.resource_settings.nodes is None
if ON_ONE_MACHINE and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", int(0.9 * psutil.virtual_memory().total / 1e6))


def estimate(value, wildcards):
    return value(wildcards) if callable(value) else value


def memory(megabytes):
    """For `mem_mb`: room for the job's data, and half as much again on each retry."""
    return lambda wildcards, attempt: math.ceil(
        (PYTHON_MB + estimate(megabytes, wildcards)) * 1.5 ** (attempt - 1)
    )


def minutes(seconds):
    """For `runtime`: compilation and three times the estimate, doubled on each retry."""
    return lambda wildcards, attempt: math.ceil(
        (3 + estimate(seconds, wildcards) / 20) * 2 ** (attempt - 1)
    )


def if_tiny(group, seconds):
    """For `group`: on a cluster, short jobs of one stage share a submission."""
    return lambda wildcards: group if estimate(seconds, wildcards) < TINY_SECONDS else None
