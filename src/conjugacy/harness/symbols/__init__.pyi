from . import algebra as algebra
from . import arrays as arrays
from . import matrices as matrices
from .algebra import UNREADABLE as UNREADABLE
from .algebra import Expr as Expr
from .notation import LATEX as LATEX
from .notation import TEXT as TEXT
from .notation import Notation as Notation
