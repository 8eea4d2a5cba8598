from .all_pairs import PairCheck as PairCheck
from .all_pairs import Suite as Suite
from .all_pairs import state as state
from .all_pairs import suite as suite
from .sampler_trials import SamplerTrial as SamplerTrial
