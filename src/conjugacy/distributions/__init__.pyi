from .matrix import MatrixNormal as MatrixNormal
from .matrix import MatrixT as MatrixT
from .normal import MultivariateNormal as MultivariateNormal
from .student import MultivariateT as MultivariateT
