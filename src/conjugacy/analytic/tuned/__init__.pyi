from .regression import TunedRegression as TunedRegression
from .surface import EvidenceSurface as EvidenceSurface
