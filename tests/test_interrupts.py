"""A signal at the worst moments. Each is raised from within, so no test depends on timing."""

import os
import signal
import subprocess
import sys
import time
import weakref

import pytest
from numba.core import codegen

from vidbw import interrupts
from vidbw.io.staging import Staging


@pytest.fixture(autouse=True)
def heeding_ctrl_c():
    """A shell hands its background jobs an ignored Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


def long_job():
    for _ in range(6000):
        time.sleep(0.01)
    return 0


@pytest.fixture
def is_stopped(capsys):
    def is_stopped(command):
        return (interrupts.run(command), capsys.readouterr().err) == (130, "vidbw: interrupted\n")

    return is_stopped


def test_an_import_is_finished_first(is_stopped, tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text("import signal; signal.raise_signal(signal.SIGINT); done = 1")
    monkeypatch.syspath_prepend(tmp_path)
    assert is_stopped(lambda: __import__("slow") and long_job())
    assert sys.modules.pop("slow").done


def test_a_call_into_llvm_is_finished_first(is_stopped):
    ffi, steps = codegen.ll.ffi, []

    def on_entering_llvm():
        if not steps:
            steps.append("signal")
            ctrl_c()
            steps.append("carried on")

    def compile_something():
        ffi.lib.LLVMPY_GetGlobalContext()
        return long_job()

    callbacks = on_entering_llvm, lambda: None
    ffi.register_lock_callback(*callbacks)
    try:
        assert is_stopped(compile_something)
    finally:
        ffi.unregister_lock_callback(*callbacks)
    assert steps == ["signal", "carried on"]


def test_a_signal_in_a_finalizer_is_not_lost(is_stopped):
    assert is_stopped(lambda: weakref.finalize(set(), ctrl_c) and long_job())


def test_an_interrupt_that_became_another_error(is_stopped):
    def command():
        try:
            ctrl_c()
        except KeyboardInterrupt:
            raise ImportError from None

    assert is_stopped(command)
    with pytest.raises(ZeroDivisionError):
        interrupts.run(lambda: 1 // 0)


def test_a_second_signal_does_not_cut_the_cleaning_short(is_stopped):
    cleaned = []

    def command():
        try:
            ctrl_c()
        finally:
            signal.raise_signal(signal.SIGTERM)
            cleaned.append(True)

    assert is_stopped(command)
    assert cleaned


def test_renaming_is_finished_first_in_any_program(tmp_path, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (replace(*paths), ctrl_c()))
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), Staging(overwrite=True) as staging:
        for name in ("a.txt", "b.txt"):
            staging.add_file(tmp_path / name).write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new", "new"]


LAUNCHERS = {
    "script": "sys.exit(entry_points(group='console_scripts')['vidbw'].load()())",
    "module": "runpy.run_module('vidbw', run_name='__main__')",
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize(
    ("moment", "ending"),
    [
        (
            "sys.addaudithook(lambda e, a: e == 'import' and a[0] == 'pydantic' and ctrl_c())",
            (130, "vidbw: interrupted\n"),
        ),
        ("atexit.register(ctrl_c)", (0, "")),
    ],
    ids=["loading", "exiting"],
)
def test_the_first_and_last_moments_of_the_command(launcher, moment, ending):
    program = [
        "import atexit, runpy, signal, sys; from importlib.metadata import entry_points",
        "signal.signal(signal.SIGINT, signal.default_int_handler)",
        "def ctrl_c(): signal.raise_signal(signal.SIGINT)",
        moment,
        LAUNCHERS[launcher],
    ]
    command = [sys.executable, "-c", "\n".join(program), "--version"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == ending
