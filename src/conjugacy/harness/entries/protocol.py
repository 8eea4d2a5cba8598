"""What `check` asks of each entry of a claim, and of the forms in which a user writes one."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Predictive, Statement
from conjugacy.harness.density import Density
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.findings import Kind, Scope
from conjugacy.harness.judgement import Judgement


class Claimed(Protocol):
    """One entry of a claim. Each check is skipped unless the entry says how to make it."""

    name: str
    kind: Kind
    words: str  # what is claimed, such as "gamma(shape=23, scale=6)"
    given: tuple[str, ...] = ()
    needs_draws: bool = False  # it came from the model itself, so only draws can bear it out
    invalid: str | None = None  # why it is no distribution, if it is none
    scope: Scope | None = None  # of any claim that holds it, if its statements do not say

    # What the exact check and the reports can read of it, if it is one of these.
    statement: Statement | None = None
    predictive: Predictive | None = None
    approximation: Statement | None = None  # to be measured against the posterior, not judged

    @property
    def reads(self) -> Collection[str]:
        """The variables whose draws `judge_draws` needs; none if draws cannot judge it."""
        return ()

    def update(self, point: Mapping[str, Any], rng: np.random.Generator) -> Any:
        """Its variable's next value, in a sampler's sweep."""
        raise InputError(f"The claim for '{self.name}' cannot be run as a sampler's update.")

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        """Against the model's own density."""
        return Judgement()

    def judge_alone(
        self, inquiry: Inquiry, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        """By draws that it makes itself. This stands as its sampled check, and needs no chains."""
        return Judgement()

    def judge_draws(
        self, draws: Draws, alpha: float, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        """Against healthy chains, with false alarms at the rate `alpha`."""
        return Judgement()


@dataclass(frozen=True)
class Place:
    """Where an entry stands."""

    name: str
    density: Density
    kind: Kind = "posterior"
    full: bool = False  # it is given all the other variables, whatever it names


class Form(ABC):
    """A value in a claim that is not a distribution, or a function that returns one."""

    @abstractmethod
    def entry(self, place: Place) -> Claimed:
        """Read it against the model; raise `InputError` if it does not fit."""


class WholeClaim(ABC):
    """A claim that is not a plain dict, since it says more of its entries than they do."""

    @property
    def names(self) -> Iterable[str]:
        """What it has entries for. A one-to-one Deterministic among them replaces its variable."""
        return ()

    def about(self, density: Density) -> Density:
        """The density that its entries are held against."""
        return density

    @abstractmethod
    def entries(self, density: Density) -> list[Claimed]:
        """Read it against the density that `about` gave."""
