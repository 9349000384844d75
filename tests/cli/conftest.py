import pytest
from typer.testing import CliRunner

from starmesh.cli import build_app


@pytest.fixture
def starmesh_cli(tmp_path, monkeypatch):
    """Run a command line in a scratch folder, after writing the files given as name=text."""
    monkeypatch.chdir(tmp_path)

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return CliRunner().invoke(build_app(), line, catch_exceptions=False)

    return run
