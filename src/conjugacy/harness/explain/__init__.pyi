from .from_derived import explain_derived as explain_derived
from .from_draws import blame_draws as blame_draws
from .from_draws import explain_draws as explain_draws
from .from_draws import explain_predictive as explain_predictive
from .relations import landmarks_of as landmarks_of
from .repair import explain_gap as explain_gap
from .repair import with_term as with_term
