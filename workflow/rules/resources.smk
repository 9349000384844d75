from starmesh.support.memory import memory_limit

# On one machine, jobs that run side by side must fit in its memory together. A cluster sets --jobs.
ON_ONE_MACHINE = workflow.is_main_process and workflow.resource_settings.nodes is None
if ON_ONE_MACHINE and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", int(0.9 * memory_limit() / 1e6))
