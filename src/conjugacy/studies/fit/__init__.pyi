from .estimates import Predictions as Predictions
from .estimates import coefficients as coefficients
from .fitting import Curve as Curve
from .fitting import Fit as Fit
from .fitting import summarised as summarised
