from .held_out import BAND_LEVEL as BAND_LEVEL
from .held_out import GoodnessOfFit as GoodnessOfFit
from .held_out import judge_fit as judge_fit
from .rows import FittedRows as FittedRows
from .rows import RowKeeper as RowKeeper
