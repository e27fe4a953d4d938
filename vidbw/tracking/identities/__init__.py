"""From masks to identities: who each foreground pixel belongs to, frame after frame."""

from vidbw.tracking.identities.claims import Hint
from vidbw.tracking.identities.identifier import Identifier
from vidbw.tracking.identities.learning import learn_shapes
from vidbw.tracking.identities.shapes import Shapes

__all__ = ["Hint", "Identifier", "Shapes", "learn_shapes"]
