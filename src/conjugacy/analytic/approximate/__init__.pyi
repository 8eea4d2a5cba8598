from .base import Approximation as Approximation
from .gaussian_stand_in import LaplacePriorRegression as LaplacePriorRegression
from .gaussian_stand_in import StudentNoiseRegression as StudentNoiseRegression
from .logistic import LogisticRegression as LogisticRegression
