"""CVAT for video 1.1, with a polygon track for each id."""

from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from xml.sax.saxutils import escape, quoteattr

from vidbw.io.exports.polygons import single_polygon
from vidbw.io.exports.writer import TrackWriter
from vidbw.io.watermarks import Watermark, watermarked
from vidbw.outlines import TrackedFrame
from vidbw.text import printable
from vidbw.tracking.colours import id_colour
from vidbw.tracking.silhouettes import silhouettes


class CvatWriter(TrackWriter):
    """Where someone is hidden or has left, a shape marked `outside` stops CVAT interpolating."""

    outlined: Collection[int] = ()
    """The frames that the user outlined. A corrected file hands them on."""

    def _begin(self) -> None:
        self._labels: dict[int, str] = {}
        self._in_view: dict[int, str] = {}
        self._last_frame = 0

    def write(self, tracked: TrackedFrame) -> None:
        """Add a watermarked polygon for each visible object, and end the tracks of the others."""
        self._last_frame = number = tracked.frame.number
        gone, self._in_view = self._in_view, {}
        visible = list(silhouettes(tracked))
        for silhouette in visible:
            id = silhouette.sighting.id
            label = self._labels[id] = printable(silhouette.sighting.label)
            mark = Watermark.of(int(id), label, len(visible), is_outlined=number in self.outlined)
            numbers = watermarked(single_polygon(silhouette), mark)
            points = ";".join(map("{},{}".format, numbers[::2], numbers[1::2]))
            self._in_view[id] = points
            self._defer(id, _polygon(number, points))
            gone.pop(id, None)
        hidden = {who.id for who in tracked.objects if who.hidden}
        for id, points in gone.items():
            self._defer(id, _polygon(number, points, outside=True, occluded=id in hidden))

    def _finish(self) -> None:
        # CVAT would carry open tracks on to the video's end, and it refuses a frame past that.
        after = self._last_frame + 1
        if self._in_view and self._source.has_frame(after):
            self._last_frame = after
            for id, points in self._in_view.items():
                self._defer(id, _polygon(self._last_frame, points, outside=True))
        self._file.write(self._meta())
        for id, polygons in groupby(self._deferred(), itemgetter(0)):
            label = quoteattr(self._labels[id])
            self._file.write(f'  <track id="{id}" label={label} source="auto">\n')
            self._file.writelines(text for _, text in polygons)
            self._file.write("  </track>\n")
        self._file.write("</annotations>\n")

    def _meta(self) -> str:
        name = escape(printable(self._source.path.name))
        width, height = self._source.size
        labels = "".join(
            f"""
        <label>
          <name>{escape(label)}</name>
          <color>#{bytes(id_colour(place)).hex()}</color>
          <type>polygon</type>
          <attributes></attributes>
        </label>"""
            for place, label in enumerate(dict.fromkeys(self._labels.values()), 1)
        )
        return f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <id>0</id>
      <name>{name}</name>
      <size>{self._last_frame + 1}</size>
      <mode>interpolation</mode>
      <overlap>0</overlap>
      <start_frame>0</start_frame>
      <stop_frame>{self._last_frame}</stop_frame>
      <frame_filter></frame_filter>
      <labels>{labels}
      </labels>
      <original_size>
        <width>{width}</width>
        <height>{height}</height>
      </original_size>
    </task>
    <source>{name}</source>
  </meta>
"""


def _polygon(frame: int, points: str, *, outside: bool = False, occluded: bool = False) -> str:
    return (
        f'    <polygon frame="{frame}" keyframe="1" outside="{outside:d}" occluded="{occluded:d}" '
        f'points="{points}" z_order="0"/>\n'
    )
