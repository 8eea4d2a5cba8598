from .averaging import Average as Average
from .priors import require_rankable as require_rankable
from .priors import restricted as restricted
from .priors import settled as settled
from .subsets import require_enumerable as require_enumerable
from .subsets import require_few_terms as require_few_terms
from .tally import members as members
