from .graph import ModelGraph as ModelGraph
from .model import PyMCDensity as PyMCDensity
from .programs import INTERPRETED as INTERPRETED
from .programs import Program as Program
from .programs import total as total
from .programs import with_arguments as with_arguments
