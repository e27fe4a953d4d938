"""The summary of tracks and counts for the terminal."""

import heapq
from collections.abc import Sequence

from vidbw.outlines import TrackedFrame
from vidbw.text import printable
from vidbw.tracking.counting import DOUBTFUL, Counter, Event
from vidbw.tracking.summary import TrackSummaries, TrackSummary

MOST_LISTED = 20
_MOST_DOUBTS = 5


class TrackReport:
    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._summaries = TrackSummaries()
        self._tracks = 0
        self._listed: list[TrackSummary] = []
        self._events = self._doubtful = 0
        self._doubts: list[Event] = []

    def add_events(self, events: Sequence[Event]) -> None:
        """Count crossings and entries, and keep the least sure to be listed."""
        counted = [event for event in events if event.kind != "exit"]
        doubtful = [event for event in counted if event.confidence < DOUBTFUL]
        self._events += len(counted)
        self._doubtful += len(doubtful)
        self._doubts = heapq.nsmallest(
            _MOST_DOUBTS, self._doubts + doubtful, lambda it: it.confidence
        )

    def update(self, tracked: TrackedFrame) -> list[TrackSummary]:
        """Take the next frame, and count and return the tracks that have ended."""
        return self._add(self._summaries.update(tracked))

    def finish(self) -> list[TrackSummary]:
        """Count and return the tracks that were still open when the footage ended."""
        return self._add(self._summaries.finish())

    def _add(self, ended: list[TrackSummary]) -> list[TrackSummary]:
        """Only the tracks of the lowest ids are kept, to be listed."""
        self._tracks += len(ended)
        candidates = self._listed + ended
        self._listed = heapq.nsmallest(MOST_LISTED, candidates, lambda it: it.last.sighting.id)
        return ended

    def text(self, name: str, frames: int) -> str:
        """Return the summary's lines, headed by the footage's name and its count of frames."""
        lines = [f"{name}: {_counted(self._tracks, 'track')} in {_counted(frames, 'frame')}"]
        if self._listed:
            heads = ["id", "label", "from", "to", "distance", "confidence"]
            lines += _aligned([heads, *map(_row, self._listed)])
        if self._tracks > MOST_LISTED:
            lines.append(f"  and {self._tracks - MOST_LISTED} more; --summary FILE lists them all")
        for line in self._counter.lines.values():
            counts = ", ".join(f"{count} {way}" for way, count in line.crossings.items())
            lines.append(f"line {line.name}: {counts}")
        for zone in self._counter.zones.values():
            stay = (
                f", and stayed {zone.dwell / zone.entries:.1f} s on average" if zone.entries else ""
            )
            lines.append(f"zone {zone.name}: {zone.entries} entered{stay}")
        return "\n".join(map(printable, lines + self._doubt_lines()))

    def _doubt_lines(self) -> list[str]:
        if not self._events:
            return []
        lines = [
            f"doubtful: {self._doubtful} of the {self._events} counted "
            f"(confidence under {DOUBTFUL})"
        ]
        for it in sorted(self._doubts, key=lambda it: it.time):
            what = f"id {it.id}, {it.region}, {it.kind}"
            lines.append(f"  check {_clock(it.time)}: {what} ({it.confidence:.2f})")
        if self._doubtful > _MOST_DOUBTS:
            lines.append(
                f"  and {self._doubtful - _MOST_DOUBTS} more; --events FILE lists them all"
            )
        return lines


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _row(track: TrackSummary) -> list[str]:
    who = track.last.sighting
    times = _clock(track.first.time), _clock(track.last.time)
    return [str(who.id), who.label, *times, f"{track.distance:.0f} px", f"{track.confidence:.2f}"]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    larger = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{larger}:{tenths / 10:04.1f}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.rjust, row, widths)) for row in rows]
