"""Identities and counts on streets, by the `vidbw track` command.

Usage: python benchmarks/streets.py [--cases CASE,...] [--peer VIDBW] SEQUENCE...

A sequence's folder holds a video, outline.json, sequence.json (a line, its true crossings and the
outlined frame) and perhaps gt.txt. The altered videos are tracked with `--find person`. `--peer`
names another release's command, whose CPU time is measured in the same run. "Right" is the share of
boxes that lie on the person whom their id mostly follows, for confidences under and over 0.5.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from measuring import VIDBW, measured
from scipy.optimize import linear_sum_assignment

import vidbw
from vidbw.io.annotations.boxes import read_truth
from vidbw.metrics.tracks import _iou, score_tracks, without_distractors

FILTERS = {"mirrored": "hflip", "reversed": "reverse", "doubled": "scale=2*iw:2*ih"}
CASES = ["outlines", "offline", "find", *FILTERS]
COLUMNS = ["frame", "id", "left", "top", "width", "height", "confidence"]


def run(folder: Path, case: str, peer: str | None, scratch: Path) -> str:
    facts, video = json.loads((folder / "sequence.json").read_text()), next(folder.glob("video.*"))
    width, environment = vidbw.open_source(video).size.width, dict(os.environ)
    flags = ["--outlines", folder / "outline.json", "--frame", facts["outlined_frame"]]
    if case == "offline":
        environment |= {"VIDBW_NETWORKS": str(scratch), "HF_HUB_OFFLINE": "1"}
    elif case != "outlines":
        flags = ["--find", "person"]
    if case in FILTERS:
        reading = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", video]
        video = scratch / "video.mp4"
        subprocess.run([*reading, "-vf", FILTERS[case], "-crf", "18", video], check=True)
    tracks, events = scratch / "tracks.csv", scratch / "events.csv"
    words = ["track", video, *flags, "--line", f"gate={facts['line']}", "--quiet", "--overwrite"]
    words += ["-o", tracks, "--events", events]
    peer_cpu = measured([peer, *words])[0].cpu if peer and case == "outlines" else None
    seconds, megabytes = measured([*VIDBW, *words], env=environment)

    rows = np.array([[row[name] for name in COLUMNS] for row in table(tracks)], float)
    report = f"{len(set(rows[:, 1]))} ids  {seconds.cpu:.0f} CPU-s  {megabytes:.0f} MB"
    if peer_cpu:
        report += f"  {seconds.cpu / peer_cpu:.2f} of the peer's CPU"
    if case not in FILTERS:
        got, true = Counter(row["event"] for row in table(events)), Counter(facts["crossings"])
        report += f"  miscount {((got - true) + (true - got)).total()} of {true.total()}"
    if (folder / "gt.txt").exists():
        report += scores(rows, folder / "gt.txt", case, width)
    return report


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def scores(rows: np.ndarray, truth_file: Path, case: str, width: int) -> str:
    boxes, is_scored, is_distractor = read_truth(truth_file)
    truth, last = boxes[is_scored], boxes[:, 0].max()
    if case == "mirrored":
        rows[:, 2] = width - rows[:, 2] - rows[:, 4]
    elif case == "reversed":
        rows[:, 0] = last - rows[:, 0]
    elif case == "doubled":
        rows[:, 2:6] /= 2
    confidences = {(frame, name): confidence for frame, name, *_, confidence in rows}
    rows = without_distractors(rows[:, :6], boxes, is_distractor)
    whole = score_tracks(rows, truth)
    late = score_tracks(*(it[it[:, 0] > last * 2 / 3] for it in (rows, truth)))
    is_right, is_sure = (
        rightly_named(rows, truth),
        np.array([confidences[*r[:2]] for r in rows]) > 0.5,
    )
    right = "/".join(f"{is_right[it].sum() / max(it.sum(), 1):.2f}" for it in (~is_sure, is_sure))
    return (
        f"  HOTA {whole.hota:.1f}  MOTA {whole.mota:.1f}  IDF1 {whole.idf1:.1f}"
        f"  last third's HOTA {late.hota:.1f}  right {right} ({is_sure.mean():.0%} over)"
    )


def rightly_named(rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    people = np.zeros(len(rows))
    for frame in np.unique(rows[:, 0]):
        here, true = np.flatnonzero(rows[:, 0] == frame), truth[truth[:, 0] == frame]
        overlaps = _iou(rows[here, 2:], true[:, 2:])
        for row, column in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            people[here[row]] = true[column, 1] * (overlaps[row, column] >= 0.5)
    usual = {
        name: Counter(people[rows[:, 1] == name]).most_common(1)[0][0] for name in set(rows[:, 1])
    }
    return (people > 0) & (people == [usual[name] for name in rows[:, 1]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="+", type=Path)
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    for sequence in arguments.sequences:
        for name in arguments.cases.split(","):
            with tempfile.TemporaryDirectory() as folder:
                result = run(sequence, name, arguments.peer, Path(folder))
            print(f"{sequence.name:15} {name:9} {result}", flush=True)
