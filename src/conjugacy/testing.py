"""`check` as an assertion, for pytest and other test runners."""

from typing import TYPE_CHECKING, Any

from conjugacy.errors import InputError

if TYPE_CHECKING:
    from conjugacy.harness import Claim, Model, Result

__unittest = True  # unittest hides this module's frames, as pytest does for __tracebackhide__


class PosteriorMismatch(AssertionError):
    """The claim is wrong, or the supplied draws are.

    Example:
        >>> with pm.Model() as model:
        ...     p = pm.Beta("p", 1, 1)
        ...     heads = pm.Binomial("heads", 10, p, observed=7)
        >>> assert_posterior(model, {"p": stats.beta(7, 3)}, sample=False)
        Traceback (most recent call last):
        conjugacy.testing.PosteriorMismatch: FAIL...
    """


class Inconclusive(AssertionError):
    """The claim was neither confirmed nor refuted.

    Example:
        The claim is right, but the chains that were brought to be checked have not mixed.

        >>> with pm.Model() as model:
        ...     p = pm.Beta("p", 1, 1)
        ...     heads = pm.Binomial("heads", 10, p, observed=7)
        >>> claim = {"p": conjugacy.Moments(mean=2 / 3)}
        >>> drifting = {"p": np.sort(stats.beta(8, 4).rvs((4, 500), random_state=1))}
        >>> assert_posterior(model, claim, idata=drifting)
        Traceback (most recent call last):
        conjugacy.testing.Inconclusive: This does not show that the claim is wrong...
    """


def assert_posterior(model: "Model", claim: "Claim | None" = None, **options: Any) -> "Result":
    """Raise unless `conjugacy.check`, given the same arguments, says `pass`; return its result.

    Args:
        model: The model, as `check` takes it.
        claim: What is claimed of its posterior, as `check` takes it.
        **options: Any keywords of `check`.

    Raises:
        PosteriorMismatch: If the verdict is `fail`.
        Inconclusive: If it is neither `pass` nor `fail`.

    Example:
        >>> with pm.Model() as model:
        ...     p = pm.Beta("p", 1, 1)
        ...     heads = pm.Binomial("heads", 10, p, observed=7)
        >>> assert_posterior(model, {"p": stats.beta(8, 4)}, sample=False).verdict
        'pass'
    """
    __tracebackhide__ = True
    from conjugacy.harness import check

    try:
        result = check(model, claim, **options)
    except InputError as error:
        raise InputError(str(error)) from _users_own(error.__cause__)
    if result.verdict == "fail":
        raise PosteriorMismatch(str(result))
    if result.verdict != "pass":
        raise Inconclusive(f"This does not show that the claim is wrong.\n{result}")
    return result


def _users_own(cause: BaseException | None) -> BaseException | None:
    """What a claim's function raised, from its own frame down; None if it was not the user's."""
    trace = cause.__traceback__ if cause else None
    while trace and trace.tb_frame.f_globals["__name__"].startswith(("conjugacy.", "contextlib")):
        trace = trace.tb_next
    return cause.with_traceback(trace) if cause and trace else None
