from .writing import formula_of as formula_of
