from . import candidates as candidates
from . import ranking as ranking
from .ranking import Ranked as Ranked
from .ranking import Ranking as Ranking
from .ranking import rank as rank
