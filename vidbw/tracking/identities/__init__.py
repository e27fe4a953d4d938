"""Data association: which object each foreground pixel belongs to, frame after frame.

`TemplateLinker` is a `vidbw.tracking.parts.Linker`, and `Shapes` is what it learns beforehand.
Nothing else here is used from outside.
"""

from vidbw.tracking.identities.learning import learn_shapes
from vidbw.tracking.identities.linker import TemplateLinker
from vidbw.tracking.identities.shapes import Shapes

__all__ = ["Shapes", "TemplateLinker", "learn_shapes"]
