"""Time stylizing beside the plain methods in peers.py.

Usage: python benchmarks/stylize.py command VIDEO...   the whole command, against the paper
       python benchmarks/stylize.py solvers PICTURE... the other two styles, on the same energy
"""

import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import cv2
from peers import cost, plain_beliefs, plain_cut, published_base_plus_detail

from vidbw.io.sources import open_source
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import min_cut, propagate_beliefs
from vidbw.stylizing import energies
from vidbw.stylizing.methods import method_for
from vidbw.stylizing.pyramid import working_picture
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


def seconds(work, repeat=1) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def command(path: Path) -> None:
    source = open_source(path)
    greys = [cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY) for frame in source.sample(4)]
    theirs = seconds(lambda: list(map(published_base_plus_detail, greys))) / len(greys)
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "vidbw.cli", "stylize", path, "--overwrite", "--quiet"]
        words += ["-o", f"{folder}/art.mp4"]
        subprocess.run([*words, "--end", "3"], check=True)  # compiles
        ours = seconds(partial(subprocess.run, words, check=True)) / source.count()
    print(f"{path.name}: {1 / ours:.1f} frames a second, {theirs / ours:.0f} times the paper")


def solvers(path: Path) -> None:
    pixels = open_source(path).sample(1)[0].pixels
    for preset in ("paper", "ink"):
        settings = StylizeSettings(preset=preset)
        method = method_for(settings)
        stats = method.measure(working_picture(pixels, settings.resolution))
        energy = energies.detail_energy(stats, settings, Bias(), method.detail_style_scale)
        fast = partial(min_cut, energy, TUNING.detail_merging)
        ratio = seconds(partial(plain_cut, energy)) / seconds(fast, 3)
        excess = cost(energy, fast()) / cost(energy, plain_cut(energy)) - 1
        print(f"{path.name}: detail, {preset}: {ratio:.0f} times PyMaxflow, energy {excess:+.1%}")

    settings = StylizeSettings(preset="paper")
    stats = method_for(settings).measure(cv2.resize(pixels, (512, 512)))
    energy = energies.unified_energy(stats, settings, Bias())
    ours, theirs = (seconds(partial(f, energy, 100), 3) for f in (propagate_beliefs, plain_beliefs))
    print(f"{path.name}: unified at 512x512: {theirs / ours:.1f} times NumPy")


if __name__ == "__main__":
    benchmarks = {"command": command, "solvers": solvers}
    if len(sys.argv) < 3 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        benchmarks[sys.argv[1]](Path(name))
