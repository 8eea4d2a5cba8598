"""A check in natural units, ready to print and plot."""

from dataclasses import dataclass, field
from typing import Literal

from conjugacy.arrays import Array


@dataclass(frozen=True)
class Row:
    """A claimed moment beside the draws'. NaN stands for one that is absent or does not exist."""

    entry: str  # the `label` of its Entry
    quantity: Literal["mean", "sd", "covariance", "predictive mean", "predictive variance"]
    label: str  # "w[age]", or "w[age], w[height]" for a covariance
    claimed: float
    sampled: float
    mcse: float  # of `sampled`
    gap_mcse: float | None = None  # of the difference, where `claimed` is an average over draws too

    @property
    def distance(self) -> float:
        """(claimed − sampled) / MCSE."""
        return (self.claimed - self.sampled) / self.mcse if self.mcse > 0 else float("nan")


@dataclass(frozen=True)
class Curve:
    """The claimed density of one scalar, over a histogram of its draws."""

    entry: str
    label: str
    x: Array
    claimed: Array
    repaired: Array | None  # the density that the claim should have been, at `x`
    edges: Array | None  # the histogram's, or None if nothing was sampled
    heights: Array | None  # as a density
    discrete: bool = False  # `x` holds whole numbers, and `claimed` their probabilities
    refuted: bool = False  # the entry is wrong
    conditional: bool = False  # it is drawn at one value of the variables that the entry is given


@dataclass(frozen=True)
class Contour:
    """The claimed joint of two correlated components, over some of their draws."""

    labels: tuple[str, str]
    rings: dict[float, Array]  # probability enclosed → a closed line, (points, 2)
    draws: Array  # (draws, 2)
    repaired: dict[float, Array] = field(default_factory=dict)  # the rings that it should have had
    entry: str = ""


@dataclass(frozen=True)
class Gaps:
    """A refuted claim's log density less the model's, at the values that the exact check tried."""

    entry: str
    label: str  # of `x`: the variable, or for a vector its log density
    x: Array
    excess: Array  # ±∞ where only one of the two allows the value


@dataclass(frozen=True)
class Trace:
    """The chains of one scalar, thinned for drawing."""

    label: str
    chains: Array  # (chain, draw)
    rhat: float
    ess_bulk: float
    ess_tail: float


@dataclass(frozen=True)
class Detail:
    """Rows hold every mean and sd in the model's order, but only the worst covariances of a long
    vector. Curves and traces are a dozen at most: the worst, if there are more."""

    rows: tuple[Row, ...] = ()
    curves: tuple[Curve, ...] = ()
    contour: Contour | None = None
    traces: tuple[Trace, ...] = ()
    model: tuple[str, ...] = ()  # the PyMC model, one line of plain text for each variable
    gaps: tuple[Gaps, ...] = ()  # of entries that the exact check refuted
    wrong_joints: tuple[Contour, ...] = ()  # of those among them that are normal or t vectors
