from .form import Metropolis as Metropolis
