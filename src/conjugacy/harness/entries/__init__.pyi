from .evidence import EvidenceEntry as EvidenceEntry
from .inquiry import Inquiry as Inquiry
from .metropolis import Metropolis as Metropolis
from .predictive import PredictiveEntry as PredictiveEntry
from .protocol import Claimed as Claimed
from .reading import PlainClaim as PlainClaim
from .reading import claim_of as claim_of
