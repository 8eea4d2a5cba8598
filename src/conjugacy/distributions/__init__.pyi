from .normal import MultivariateNormal as MultivariateNormal
from .student import MultivariateT as MultivariateT
