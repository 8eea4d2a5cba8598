"""The lessons, and what they share. Each is a marimo notebook in `notebooks/`."""

from dataclasses import dataclass
from pathlib import Path

from conjugacy.errors import InputError


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    title: str
    summary: str

    @property
    def stem(self) -> str:
        return f"{self.number}_{self.name}"

    @property
    def path(self) -> Path:
        """The notebook as shipped. Readers work on copies."""
        return Path(__file__).parent / "notebooks" / f"{self.stem}.py"


LESSONS = (
    Lesson(1, "coin", "A coin", "prior × likelihood; why the family is closed"),
    Lesson(2, "ridge", "From least squares to ridge", "overfitting; the MAP as a compromise"),
    Lesson(3, "square", "Completing the square", "μ and Σ, step by step"),
    Lesson(4, "predicting", "Predicting", "plug-in against posterior predictive"),
    Lesson(5, "nuts", "Does NUTS agree?", "ESS and MCSE; what draws cannot see"),
    Lesson(6, "noise", "Unknown noise, and choosing λ", "t tails; evidence; Gaussian processes"),
    Lesson(7, "limits", "Where conjugacy ends", "the lasso; outliers; logistic regression"),
    Lesson(8, "bugs", "Find the bug", "four wrong derivations, then your own"),
    Lesson(9, "factors", "Reading a posterior off a model", "each factor adds a term; derive"),
    Lesson(10, "gibbs", "A Gibbs sampler", "eight schools; healthy traces; collapsing"),
    Lesson(11, "mean_field", "Mean field", "coordinate ascent; the ELBO; what is lost"),
)


def lesson_named(word: str) -> Lesson:
    """The lesson with this number, name or file name."""
    for lesson in LESSONS:
        if word.lower() in (str(lesson.number), lesson.name, lesson.stem, lesson.path.name):
            return lesson
    names = ", ".join(lesson.name for lesson in LESSONS)
    raise InputError(f"There is no lesson {word!r}. Give 1 to {len(LESSONS)}, or one of {names}.")
