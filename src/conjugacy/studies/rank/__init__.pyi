from .candidates import widest as widest
from .ranking import Ranked as Ranked
from .ranking import Ranking as Ranking
from .ranking import rank as rank
from .ranking import rank_designs as rank_designs
from .ranking import require_sound as require_sound
from .ranking import with_draws as with_draws
