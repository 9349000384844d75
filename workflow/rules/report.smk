from starmesh.studies.pipeline.estimate import Estimate
from starmesh.studies.pipeline.folder import claim, remove_partial_files, write_index

PAGES = [f"{FIGURES}/{name}.md" for name in EXHIBITS]


report: "../report/workflow.rst"


rule write_captions:
    """The captions for `snakemake --report`."""
    input:
        code=code("exhibits.report"),
        pages=PAGES,
    output:
        [f"{CAPTIONS}/{name}.rst" for name in EXHIBITS],
    log:
        LOGS / "write_captions.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        disk_mb=1,
    script:
        JOB


rule write_report:
    input:
        code=code("exhibits.report"),
        template=WORKFLOW / "report.html",
        pages=PAGES,
        data_files=[*map(reported, EXHIBITS), *rules.write_captions.output],
    output:
        OUT / "report.html",
    log:
        LOGS / "write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        disk_mb=1 + len(EXHIBITS) // 2,  # it embeds each picture and its data
    params:
        study=study.plain(),
        exhibit_settings=EXHIBIT_SETTINGS,
    script:
        JOB


# Only a real run gets here. Linting, a dry run and a report leave the folder alone.
onstart:
    try:
        claim(OUT)
    except InputError as error:
        sys.exit(f"starmesh: {error}")
    drop_default_rate_limit()
    write_index(OUT, JOBS, EXHIBITS)
    print(
        f"The whole study: {Estimate.of(JOBS, workflow.resource_settings.cores)}",
        file=sys.stderr,
    )


onsuccess:
    remove_partial_files(OUT)
    if Path(OUT, "report.html").exists():
        print(f"\nFigures and tables: {FIGURES}/\nReport: {OUT}/report.html", file=sys.stderr)
