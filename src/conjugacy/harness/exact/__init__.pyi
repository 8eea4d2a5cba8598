from .conditionals import ExactCheck as ExactCheck
from .conditionals import Miss as Miss
from .gaps import Gap as Gap
from .gaps import Slice as Slice
from .gaps import overlap as overlap
from .probes import Pool as Pool
from .probes import pool_for as pool_for
from .tolerance import with_tolerance as with_tolerance
