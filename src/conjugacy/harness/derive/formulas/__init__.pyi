from .record import ConditionalFormula as ConditionalFormula
from .record import Equation as Equation
from .record import Summand as Summand
from .writing import formula_of as formula_of
