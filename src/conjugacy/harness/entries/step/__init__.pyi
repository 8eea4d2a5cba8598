from .form import Step as Step
