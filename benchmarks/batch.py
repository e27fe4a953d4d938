"""Measure batches: their speed beside loops and commands, planning, and resuming after kills.

Usage: python benchmarks/batch.py [photos] [clips] [planning] [kills] [--scale 0.1]

All inputs are cut from samples/. Times are by the wall clock, so keep the machine quiet.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from footage import SAMPLES, ffmpeg
from measuring import VIDBW
from PIL import Image

from vidbw.batches.folder import ProjectFolder
from vidbw.batches.jobfile import read_entries
from vidbw.batches.journal import Journal, OutputRecord
from vidbw.batches.planning import plan_batch
from vidbw.batches.resuming import Resumer
from vidbw.cores import cores
from vidbw.io.publishing import stamp

BATCH = [*VIDBW, "batch", "jobs.yaml"]
LOOP = """
import sys
from pathlib import Path
import vidbw
from vidbw.io.stills import read_still, write_still
for path in sorted(Path("in").iterdir())[int(sys.argv[1]) :: int(sys.argv[2])]:
    write_still(Path("loop", path.stem + ".png"), vidbw.stylize(read_still(path)))
"""


def main() -> None:
    parts = {part.__name__: part for part in (photos, clips, planning, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--scale", type=float, default=1, help="the share of the full counts")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Path("in").mkdir()
            parts[name](arguments.scale)
            os.chdir(SAMPLES)


def photos(scale: float) -> None:
    count = round(200 * scale)
    with Image.open(SAMPLES / "astronaut.jpg") as photo:
        for number in range(count):
            photo.rotate(number).resize((800, 600)).save(f"in/{number}.jpg")
    write_jobs("{stylize: in/*.jpg, output: 'out/{stem}.png'}")
    Path("loop").mkdir()
    loop = [sys.executable, "-c", LOOP]
    timed([*loop, "0", str(count)])  # Compiles the kernels.
    batch, single = timed(BATCH), timed([*loop, "0", "1"])
    split = timed(*([*loop, str(share), str(cores())] for share in range(cores())))
    assert files("out") == files("loop")
    print(f"{count} photographs: batch {batch:.1f} s")
    print(
        f"  one loop over the API {single:.1f} s: the batch has {single / batch:.0%} of its speed"
    )
    print(f"  a loop on each of {cores()} cores {split:.1f} s: {split / batch:.0%}")


def clips(scale: float) -> None:
    names = cut_clips(round(20 * scale), frames=20, width=480)
    write_jobs("{stylize: in/*.mp4, output: 'out/{stem}.mp4'}")
    timed([*VIDBW, "stylize", f"in/{names[0]}", "-o", "warm.mp4"])
    batch = timed(BATCH)
    apart = sum(timed([*VIDBW, "stylize", f"in/{name}", "-o", f"apart/{name}"]) for name in names)
    print(f"{len(names)} clips of 20 frames: batch {batch:.1f} s")
    print(f"  separate commands {apart:.1f} s: the batch is {apart / batch:.2f} times as fast")


def planning(scale: float) -> None:
    write_jobs("{stylize: in/*.jpg, output: 'out/{stem}.png'}")
    for count in (round(12_500 * scale), round(50_000 * scale)):
        for folder in ("out", ".jobs.yaml.vidbw"):
            shutil.rmtree(folder, ignore_errors=True)
        for number in range(count):
            Path(f"in/{number}.jpg").touch()
        plan = timed([*BATCH, "--dry-run"], says=f"{count} to run")
        record_as_done()
        resume = timed(BATCH, says=f"0 done, {count} up to date")
        print(f"{count} files: planned in {plan:.1f} s, resumed when all done in {resume:.1f} s")


def record_as_done() -> None:
    """Leave empty outputs and a journal as a finished run would, without the hours of work."""
    folder, path = ProjectFolder("."), Path("jobs.yaml")
    journal, records = Journal(path, folder), {}
    resumer = Resumer(journal, folder, overwrite=False, redo=False)
    Path("out").mkdir()
    for job in plan_batch(read_entries(path), folder, str(path)):
        recipe, output = resumer.decide(job).recipe, job.targets[0].path
        Path(output).touch()
        records[output] = OutputRecord(recipe, {"": stamp(output) or []}, {})
    with journal.writing():
        journal.note_outputs(records)


def kills(scale: float) -> None:
    cut_clips(12, frames=6, width=192)
    write_jobs("{stylize: in/*.mp4, output: ['out/{stem}.mp4', 'out/{stem}/'], resolution: 200}")
    start_up = timed([*VIDBW, "stylize", "in/0.mp4", "-o", "warm.mp4", "--resolution", "200"])
    undisturbed = timed(BATCH)
    wanted, chance = files("out"), random.Random(7)
    shutil.rmtree("out")
    killed, midway, rounds = 0, 0, 0
    while True:
        process = subprocess.Popen(BATCH, stdout=subprocess.DEVNULL)
        # One kill in four falls during the start, and the others among the jobs.
        if killed % 4:
            before = len(list(Path().glob("out/[!.]*")))
            while process.poll() is None and len(list(Path().glob("out/[!.]*"))) == before:
                time.sleep(0.01)
        with suppress(subprocess.TimeoutExpired):
            longest = undisturbed / 12 if killed % 4 else start_up
            process.wait(chance.uniform(0, longest) if killed < round(20 * scale) else None)
        if process.poll() is None:
            kill(process.pid, with_workers=chance.random() < 0.5)
            process.wait()
            killed += 1
            whole = {name: data for name, data in files("out").items() if ".vidbw-" not in name}
            wrong = [name for name, data in whole.items() if data != wanted.get(name)]
            assert not wrong, f"a kill left wrong files: {wrong}"
            midway += 0 < len(whole) < len(wanted)
            continue
        assert process.returncode == 0
        assert files("out") == wanted, "a resumed batch differs"
        assert not list(Path().rglob(".vidbw-*")), "drafts were left"
        rounds += 1
        if killed >= round(20 * scale):
            break
        shutil.rmtree("out")
    print(f"{killed} kills ({midway} with part of the work done) in {rounds} rounds of one batch:")
    print(f"  each round ended with the undisturbed run's {len(wanted)} files, byte for byte")


def kill(pid: int, *, with_workers: bool) -> None:
    with suppress(psutil.Error):
        batch = psutil.Process(pid)
        for process in [batch, *(batch.children(recursive=True) if with_workers else [])]:
            with suppress(psutil.Error):
                process.kill()


def cut_clips(count: int, *, frames: int, width: int) -> list[str]:
    outputs = []
    names = [f"{number}.mp4" for number in range(count)]
    for number, name in enumerate(names):
        filters = f"trim=start_frame={4 * number},setpts=PTS-STARTPTS,scale={width}:-2"
        outputs += ["-vf", filters, "-frames:v", str(frames), "-preset", "veryfast", f"in/{name}"]
    ffmpeg("-i", SAMPLES / "pets.mp4", *outputs)
    return names


def write_jobs(entry: str) -> None:
    Path("jobs.yaml").write_text(f"jobs: [{entry}]")


def files(folder: str) -> dict[str, bytes]:
    found = {}
    for place, _, names in os.walk(folder):
        for path in (Path(place, name) for name in names):
            with suppress(FileNotFoundError):  # A dying worker's.
                found[str(path.relative_to(folder))] = path.read_bytes()
    return found


def timed(*commands: list[str], says: str = "") -> float:
    """Run commands side by side, and return the seconds until the last has ended."""
    began = time.perf_counter()
    for process in [subprocess.Popen(each, stdout=subprocess.PIPE, text=True) for each in commands]:
        said, _ = process.communicate()
        assert process.returncode == 0
        assert says in said
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
