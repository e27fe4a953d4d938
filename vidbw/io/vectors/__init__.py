"""Drawings as SVG, PDF and DXF files."""

from vidbw.io.vectors.writing import CURVE_SUFFIXES, encode_curves, write_curves

__all__ = ["CURVE_SUFFIXES", "encode_curves", "write_curves"]
