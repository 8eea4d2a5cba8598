from .predictives import PredictiveCheck as PredictiveCheck
from .statements import judge_statement as judge_statement
from .witness import OwnChains as OwnChains
from .witness import SuppliedDraws as SuppliedDraws
from .witness import Testimony as Testimony
from .witness import Witness as Witness
