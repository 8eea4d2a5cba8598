from .collapsing import collapsed as collapsed
from .conditionals import Conditional as Conditional
from .conditionals import conditional_of as conditional_of
from .derivation import Derivation as Derivation
from .derivation import derive as derive
from .effort import OutOfReach as OutOfReach
from .mixtures import Mixture as Mixture
