from .collapsing import collapsed as collapsed
from .conditionals import Conditional as Conditional
from .conditionals import conditional_of as conditional_of
from .effort import OutOfReach as OutOfReach
