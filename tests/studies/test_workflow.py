"""The real Snakemake workflow, written by `starmesh init`, on a copy of the source."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import starmesh
from starmesh.cli.init import init
from starmesh.studies import regression
from starmesh.studies.pipeline.folder import claim
from starmesh.support.errors import InputError

BASELINES = Path(__file__).parents[1] / "baselines"
FIGURE = "results/regression/figures/schur/5c"
WRONG_ALGORITHM = """

_right_reduce = reduce


def reduce(sites, terminals, method, epsilon, *rest):
    return _right_reduce(sites, terminals, method, 1.1 * epsilon, *rest)  # samples too few edges
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "src/starmesh"

    def start(self, *arguments, config="regression", **options):
        command = [sys.executable, "-m", "snakemake", "--configfile", f"config/{config}.yaml"]
        environment = os.environ | {"PYTHONPATH": "src"}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [*command, *arguments], cwd=self.folder, env=environment, **streams, **options
        )

    def make_figure(self, *arguments):
        process = self.start("--cores", "2", *arguments, "--", f"{FIGURE}.md")
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def pending(self):
        """How many jobs of each rule are out of date."""
        counts = dict(re.findall(r"^(\w+) +(\d+)$", self.make_figure("--dry-run"), re.MULTILINE))
        return {rule: int(count) for rule, count in counts.items() if rule != "total"}

    def edit(self, path, change):
        (self.folder / path).write_text(change((self.folder / path).read_text()))

    def figure(self):
        return [(self.folder / f"{FIGURE}{end}").read_bytes() for end in (".csv", ".png", ".pdf")]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workflow") / "my study")
    init(project.folder)
    shutil.copytree(Path(starmesh.__file__).parent, project.source)
    project.make_figure()
    shutil.copytree(project.folder, project.folder.with_name("finished"))
    return project


@pytest.fixture
def project(first_run):
    """A study that has just made Figure 5c."""
    shutil.rmtree(first_run.folder)
    shutil.copytree(first_run.folder.with_name("finished"), first_run.folder)
    return first_run


def test_a_source_edit_reruns_just_what_imports_it(project):
    (project.source / "laplacian/schur.py").touch()
    project.edit("src/starmesh/spanners/paper.py", lambda text: text + "\n# edited\n")
    assert project.pending() == {}
    project.edit("src/starmesh/studies/style.py", lambda text: text + "\n# edited\n")
    assert project.pending() == {"collect_code": 1, "plot_curves": 1}
    project.edit("src/starmesh/coordinator/wire.py", lambda text: text + "\n# edited\n")
    assert project.pending() == {"collect_code": 2, "run_protocols": 2, "plot_curves": 1}


def test_a_setting_reruns_just_what_uses_it(project):
    project.edit(
        "config/regression.yaml", lambda text: text.replace("1000]", "1000], sites: [5, 3]")
    )
    assert project.pending() == {"assign_sites": 2, "run_protocols": 2, "plot_curves": 1}
    project.edit("config/regression.yaml", lambda text: text.replace("sites: [5, 3]", "epsilon: 1"))
    assert project.pending() == {"run_protocols": 2, "plot_curves": 1}


def test_a_wrong_algorithm_trips_the_regression_check(project, tmp_path, capsys):
    for name in ("5c.csv", "5c.png"):
        shutil.copy(BASELINES / "schur" / name, tmp_path)
    folders = [str((project.folder / FIGURE).parent), str(tmp_path)]
    assert regression.main(folders) == 0

    project.edit("src/starmesh/reduction/methods.py", lambda text: text + WRONG_ALGORITHM)
    project.make_figure()
    assert regression.main(folders) == 1
    report = capsys.readouterr().out
    assert "edges_sent" in report
    assert Path(re.search(r"pixels changed; (.*) shows", report)[1]).is_file()

    assert regression.main([*folders, "--accept"]) == 0
    assert regression.main(folders) == 0


def test_a_killed_run_resumes_on_one_core_to_the_same_bytes(project):
    expected = project.figure()
    runs = project.folder / "results/regression/schur/runs"
    shutil.rmtree(runs)
    shutil.rmtree((project.folder / FIGURE).parent)
    with project.start("--cores", "1", "--", f"{FIGURE}.md", start_new_session=True) as process:
        while process.poll() is None and not list(runs.glob("*/*.csv")):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (project.folder / f"{FIGURE}.csv").exists()
    project.make_figure("--cores", "1")
    assert project.figure() == expected


def test_a_retry_asks_for_more_memory_and_time(project):
    def requested(attempt):
        plan = project.make_figure("--dry-run", "--forceall", "--attempt", attempt)
        patterns = r"mem_mb=(\d+)", r"runtime=(\d+)"
        return [sum(map(int, re.findall(pattern, plan))) for pattern in patterns]

    for first, second in zip(requested("1"), requested("2"), strict=True):
        assert second >= 1.4 * first > 0


def test_a_wrong_config_stops_before_any_job(project):
    process = project.start("--cores", "1", "--config", "sede=1", config="default")
    assert "sede is an unknown key (did you mean seed?)" in process.communicate()[0]
    assert process.returncode != 0
    assert not (project.folder / "results/default").exists()


def test_one_run_at_a_time(tmp_path):
    claim(tmp_path)
    with pytest.raises(InputError, match="another run"):
        claim(tmp_path)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config").mkdir()
    with pytest.raises(InputError, match="already has config"):
        init(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["config"]
