from .checking import check as check
from .moments import Moments as Moments
from .result import Result as Result
from .sampler import Sampler as Sampler
