"""Drawings as SVG, PDF and DXF files."""

from vidbw.io.vectors.page import VectorLayer
from vidbw.io.vectors.writing import encode_artwork, encode_curves, write_curves

__all__ = ["VectorLayer", "encode_artwork", "encode_curves", "write_curves"]
