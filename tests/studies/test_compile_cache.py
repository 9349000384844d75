"""Jobs on a shared folder write the same compile cache at the same time."""

import runpy

SOURCE = """
from starmesh.support.jit import kernel

@kernel
def double(x):
    return x + x
"""


def test_interleaved_writers_cannot_mix_up_compiled_code(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (tmp_path / "kernels.py").write_text(SOURCE)

    def start_job():
        return runpy.run_path(str(tmp_path / "kernels.py"), run_name=__name__)["double"]

    start_job()(1)
    (index,) = tmp_path.rglob("*.nbi")
    first_index = index.read_bytes()
    index.unlink()  # the second job looked before the first had written its index,
    start_job()(1.5)
    index.write_bytes(first_index)  # which then lands last

    double = start_job()
    assert repr(double(2)) == "4"
    assert [str(kind) for kind in double.signatures[0]] == ["int64"]
    assert double.stats.cache_hits
