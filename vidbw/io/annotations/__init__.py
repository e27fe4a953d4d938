"""Outlines and regions, from the files in which people have them."""

from vidbw.io.annotations.reading import read_area, read_outline_files, read_outlines

__all__ = ["read_area", "read_outline_files", "read_outlines"]
