"""Data association: which object each foreground pixel belongs to, frame after frame.

`TemplateLinker` is a `vidbw.tracking.parts.Linker`, and `Shapes` is what it learns beforehand.
"""

from vidbw.tracking.identities.blobs import drawn_boxes
from vidbw.tracking.identities.learning import learn_shapes
from vidbw.tracking.identities.linker import TemplateLinker
from vidbw.tracking.identities.shapes import Box, Shapes

__all__ = ["Box", "Shapes", "TemplateLinker", "drawn_boxes", "learn_shapes"]
