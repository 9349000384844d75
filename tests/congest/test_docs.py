import re
import runpy
from pathlib import Path


def test_the_protocol_in_the_manual_prints_what_the_manual_says(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "congest.md").read_text(encoding="utf-8")
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    runpy.run_path(str(tmp_path / "example.py"))
    assert capsys.readouterr().out == printed
    assert len(code.splitlines()) < 50
