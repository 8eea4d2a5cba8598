from .sweeping import Sweep as Sweep
from .sweeping import sweep as sweep
