"""Outlines, regions and detections, from the files in which people have them."""

from vidbw.io.annotations.detections import read_detections
from vidbw.io.annotations.reading import read_area, read_outline_files, read_outlines

__all__ = ["read_area", "read_detections", "read_outline_files", "read_outlines"]
