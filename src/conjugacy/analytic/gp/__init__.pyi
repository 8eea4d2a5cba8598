from .factors import column_groups as column_groups
from .factors import typical_row as typical_row
from .kernels import Linear as Linear
from .kernels import Matern as Matern
from .kernels import Periodic as Periodic
from .kernels import SquaredExponential as SquaredExponential
from .process import GaussianProcess as GaussianProcess
