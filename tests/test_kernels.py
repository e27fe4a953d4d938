"""The cache of compiled code heals itself."""

import random
import runpy

import pytest
from numba import config

SOURCE = "from vidbw.kernels import kernel\n@kernel\ndef scaled(x):\n    return {} * x\n"
DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "garbage": lambda content: random.Random(0).randbytes(len(content)),
    "a hole": lambda content: content[:100] + bytes(len(content[100:900])) + content[900:],
}


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Returns the kernel as a new process would find it."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "loops.py").write_text(SOURCE.format(2))
    return lambda: runpy.run_path(str(tmp_path / "loops.py"), run_name=__name__)["scaled"]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(fresh, tmp_path, suffix, damage):
    fresh()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    for hits in (0, 1):
        scaled = fresh()
        assert scaled(21) == 42
        assert scaled.stats.cache_hits.total() == hits


def test_code_for_another_signature_is_not_run(fresh, tmp_path):
    scaled = fresh()
    scaled(1), scaled(1.0)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_integers.replace(for_floats)
    assert fresh()(0.25) == 0.5


def test_code_of_an_earlier_source_is_not_run(fresh, tmp_path):
    """As when a run is stopped between writing the index and the code."""
    fresh()(1)
    (path,) = tmp_path.rglob("*.nbc")
    earlier = path.read_bytes()
    (tmp_path / "loops.py").write_text(SOURCE.format(30))
    fresh()(1)
    path.write_bytes(earlier)
    assert fresh()(1) == 30
