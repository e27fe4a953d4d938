"""Crossings of lines on PETS09-S2L1, counted from vidbw's tracks and from the true ones.

Usage: python benchmarks/counting.py TRACKS.txt gt.txt

TRACKS.txt is what `vidbw track -o TRACKS.txt` wrote. "Plain" counts every change of side by the
true feet, with none of vidbw's counting; "true" puts the true boxes through vidbw's counter.
Rows that gt.txt flags as not scored are kept: they are people at the picture's edge, who cross too.
gt.txt lacks the walker on the far path in frames 66 to 173, who crosses x=100 to x=250.
"""

import sys
from pathlib import Path

import numpy as np

from vidbw import Counter, Frame, Sighting, TrackedFrame
from vidbw.io.annotations.boxes import read_boxes

HEIGHT, WIDTH, FPS = 576, 768, 10
COLUMNS = range(100, 701, 50)
ROWS = range(200, 401, 50)
LINES = {f"x={x}": [(x, 0), (x, HEIGHT)] for x in COLUMNS} | {
    f"y={y}": [(0, y), (WIDTH, y)] for y in ROWS
}


def counted(rows: np.ndarray) -> list[int]:
    counter, ids = Counter(LINES), np.zeros((HEIGHT, WIDTH), np.int32)
    for number in range(int(rows[:, 0].max()) + 1):
        objects = tuple(Sighting(int(row[1]), tuple(row[2:])) for row in rows[rows[:, 0] == number])
        counter.update(TrackedFrame(Frame(ids, number, number / FPS), ids, objects))
    counter.finish()
    return [sum(line.crossings.values()) for line in counter.lines.values()]


def plainly_counted(rows: np.ndarray) -> list[int]:
    _, ids, left, top, width, height = rows[np.lexsort(rows[:, :2].T)].T
    sides = [left + width / 2 > x for x in COLUMNS] + [top + height > y for y in ROWS]
    return [int((np.diff(side) & (np.diff(ids) == 0)).sum()) for side in sides]


if __name__ == "__main__":
    found, truth = read_boxes(Path(sys.argv[1])), read_boxes(Path(sys.argv[2]))
    table = np.array([counted(found), counted(truth), plainly_counted(truth)]).T
    print(f"{'line':8}{'vidbw':>7}{'true':>7}{'plain':>7}")
    for name, counts in zip([*LINES, "all"], [*table, table.sum(axis=0)], strict=True):
        print(f"{name:8}" + "".join(f"{count:7}" for count in counts))
