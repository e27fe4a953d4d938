"""MOTChallenge text, and CSV tables of sightings, tracks and events."""

import csv
import io

import cv2

from vidbw.io.exports.writer import TextFile, TrackWriter, decimal
from vidbw.outlines import TrackedFrame
from vidbw.text import printable
from vidbw.tracking.counting import Event
from vidbw.tracking.silhouettes import silhouettes
from vidbw.tracking.summary import TrackSummary

_TIME_PLACES = 6


class MotWriter(TrackWriter):
    """Frames and pixels count from 1. The hidden have confidence 0.5, as 0 would drop them."""

    def write(self, tracked: TrackedFrame) -> None:
        for who in tracked.objects:
            left, top, width, height = who.box
            box = left + 1, top + 1, width, height
            numbers = [tracked.frame.number + 1, who.id, *box, 0.5 if who.hidden else 1]
            self._file.write(",".join(map(decimal, numbers)) + ",-1,-1,-1\n")


class SightingsWriter(TrackWriter):
    """A row for each object in each frame. Frames and pixels count from 0."""

    _header = "frame,time,id,label,left,top,width,height,centre_x,centre_y,area,hidden,confidence\n"

    def write(self, tracked: TrackedFrame) -> None:
        areas = {each.sighting.id: cv2.countNonZero(each.mask) for each in silhouettes(tracked)}
        when = tracked.frame.number, _Seconds(tracked.frame.time)
        for who in tracked.objects:
            left, top, width, height = who.box
            centre = left + width / 2, top + height / 2
            seen = areas.get(who.id, 0), who.hidden, who.confidence
            self._file.write(_row(*when, who.id, who.label, *who.box, *centre, *seen))


class SummaryWriter(TextFile):
    """A row for each track, by id."""

    _header = (
        "id,label,first_frame,last_frame,start_time,end_time,duration,hidden_frames,"
        "start_x,start_y,end_x,end_y,distance,speed,confidence\n"
    )

    def write(self, track: TrackSummary) -> None:
        """Add a finished track. Distances are in pixels, and speeds in pixels a second."""
        first, last = track.first, track.last
        row = _row(
            *(last.sighting.id, last.sighting.label, first.frame, last.frame),
            *map(_Seconds, (first.time, last.time, track.duration)),
            *(track.hidden_frames, *first.point, *last.point, track.distance),
            track.distance / track.duration if track.duration else None,
            track.confidence,
        )
        self._defer(last.sighting.id, row)


class EventsWriter(TextFile):
    """A row for each event, by the frame in which it happened."""

    _header = "frame,time,id,label,region,event,dwell,confidence\n"

    def write(self, event: Event) -> None:
        """Add an event. They may come in any order."""
        dwell = None if event.dwell is None else _Seconds(event.dwell)
        when = event.frame, _Seconds(event.time)
        row = _row(*when, event.id, event.label, event.region, event.kind, dwell, event.confidence)
        self._defer(event.frame, row)


class _Seconds(float):
    """Written with more places than pixels are."""


def _row(*values: float | str | None) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: float | str | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return decimal(value, _TIME_PLACES if isinstance(value, _Seconds) else 2)
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
