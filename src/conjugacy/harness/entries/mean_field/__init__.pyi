from .form import MeanField as MeanField
