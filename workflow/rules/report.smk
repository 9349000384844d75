if WRITING:
    write_index(OUT, JOBS, EXHIBITS)


rule write_report:
    input:
        code=code("exhibits.report"),
        template=Path(workflow.basedir, "workflow/report.html"),
        pages=[f"{FIGURES}/{name}.md" for name in EXHIBITS],
    output:
        OUT / "report.html",
    localrule: True
    params:
        study=study.plain(),
        exhibit_settings=EXHIBIT_SETTINGS,
    script:
        JOB


onsuccess:
    remove_partial_files(OUT)
    if Path(OUT, "report.html").exists():
        print(f"\nFigures and tables: {FIGURES}/\nReport: {OUT}/report.html", file=sys.stderr)
