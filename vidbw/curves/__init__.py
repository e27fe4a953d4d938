"""Labels to Bezier curves, and labels to stencils."""

from vidbw.curves.drawing import Drawing
from vidbw.curves.stencil import make_stencil
from vidbw.curves.tracing import trace_regions, trace_strokes

__all__ = ["Drawing", "make_stencil", "trace_regions", "trace_strokes"]
