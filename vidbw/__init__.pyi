from .errors import UsageError as UsageError
from .errors import VidbwError as VidbwError
from .frames import Frame as Frame
from .outlines import Outline as Outline
from .outlines import Sighting as Sighting
from .outlines import TrackedFrame as TrackedFrame
