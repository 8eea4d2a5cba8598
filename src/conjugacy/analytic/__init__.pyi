from .linear.known_noise import KnownNoiseRegression as KnownNoiseRegression
from .linear.unknown_noise import UnknownNoiseRegression as UnknownNoiseRegression
from .linear.ols import least_squares as least_squares
