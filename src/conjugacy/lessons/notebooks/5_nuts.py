# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="5. Does NUTS agree?")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    import conjugacy
    from conjugacy import Sampler, models
    from conjugacy.analytic import GammaPoisson
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style
    from conjugacy.reports.blocks import Badge, Text


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 5. Does NUTS agree?

    The mean of a sampler's draws never quite equals the exact mean. To test a formula against
    draws, we need to know how far off is too far.

    Our example is a help desk that gets 4, 6 and 11 calls in three hours. The counts are Poisson
    with an unknown rate $r$. A gamma prior on $r$, with shape 2 and rate 3, gives a gamma
    posterior, with mean 3.83 and sd 0.80.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "With 1,000 independent draws the mean is off by about 0.025. How many draws bring that to "
        "0.0025?",
        {
            "10,000": "That gives about 0.008. The error falls more slowly than the work grows.",
            "100,000": "The error falls as one over the square root, so each digit costs 100 times "
            "the draws.",
            "1,000,000": "That is more than you need. It gives about 0.0008.",
        },
        right="100,000",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Independent draws

    Start with the best case: independent draws from the exact posterior. The mean of $n$ of them
    has a standard error of $\text{sd}/\sqrt{n}$. Each line follows one run as its draws pile up.
    """)


@app.cell(hide_code=True)
def _():
    desk_calls = np.array([4, 6, 11])
    desk_posterior = GammaPoisson(shape=2, rate=3).update(desk_calls)
    desk_exact = desk_posterior.distribution()
    return desk_calls, desk_exact, desk_posterior


@app.cell(hide_code=True)
def _():
    length_slider = slider("Draws", [100, 400, 1600, 6400, 25600], value=400)
    length_slider
    return (length_slider,)


@app.cell(hide_code=True)
def _(desk_exact, length_slider):
    _n = np.linspace(length_slider.value / 25, length_slider.value, 97).astype(int)
    _runs = (
        desk_exact.rvs((length_slider.value, 12), random_state=1).cumsum(axis=0)[_n - 1]
        / _n[:, None]
    )
    _reach = 2 * desk_exact.std() / np.sqrt(_n)

    def _funnel(ax):
        ax.plot(
            _n, _runs - desk_exact.mean(), **style.SAMPLED | {"linestyle": "-", "linewidth": 0.8}
        )
        plots.band(ax, _n, (-_reach, _reach), style.EXACT | {"label": "± 2 standard errors"})
        ax.set(xlabel="draws so far", ylabel="sampled mean − exact mean", ylim=(-0.5, 0.5))

    _caption = f"After {length_slider.value:,} draws, two standard errors are {_reach[-1]:.3f}."
    show(figure(_funnel, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## ESS and MCSE

    NUTS makes each draw from the one before, so its draws are correlated. The **effective sample
    size** is the number of independent draws that would be as good. It gives the **Monte Carlo
    standard error**:

    $$\text{MCSE} = \text{sd} / \sqrt{\text{ESS}}$$

    The sd is your doubt about $r$, and only more data reduce it. The MCSE is the sampler's doubt
    about the mean, and more draws reduce it.

    Here are 100 separate chains. The first plot shows that their typical error follows
    $1/\sqrt{\text{ESS}}$. The second divides each chain's error by the MCSE that it reports for
    itself.
    """)


@app.cell(hide_code=True)
def _(desk_calls, desk_exact):
    import arviz as _az

    desk_model = models.gamma_poisson(desk_calls, shape=2, rate=3)
    _chains = Sampler(chains=100, draws=3200).draw(desk_model, seed=1).values["rate"]
    chain_errors, chain_ess, chain_mcse = {}, {}, {}
    for _n in (100, 200, 400, 800, 1600, 3200):
        _apart = _chains[:, :_n].T[
            None
        ]  # one chain of 100 quantities, so that each gets its own ESS
        chain_errors[_n] = _chains[:, :_n].mean(axis=1) - desk_exact.mean()
        chain_ess[_n], chain_mcse[_n] = _az.ess(_apart, method="mean"), _az.mcse(_apart)
    return chain_errors, chain_ess, chain_mcse, desk_model


@app.cell(hide_code=True)
def _():
    chain_slider = slider("Draws in each chain", [100, 200, 400, 800, 1600, 3200], value=400)
    chain_slider
    return (chain_slider,)


@app.cell(hide_code=True)
def _(chain_errors, chain_ess, desk_exact, chain_mcse, chain_slider):
    _n = chain_slider.value
    _scores = chain_errors[_n] / chain_mcse[_n]
    _theory = style.EXACT | {"label": "theory"}

    def _falling(ax):
        """The typical error against the ESS, on log scales."""
        sizes = np.array([each.mean() for each in chain_ess.values()])
        typical = [np.mean(each**2) ** 0.5 for each in chain_errors.values()]
        ax.loglog(sizes, desk_exact.std() / np.sqrt(sizes), **_theory)
        ax.plot(sizes, typical, **style.SAMPLED | {"linestyle": "none"}, marker="o")
        plots.pointer(ax, chain_ess[_n].mean())
        plots.plain_ticks(ax.xaxis, [50, 100, 200, 500, 1000])
        plots.plain_ticks(ax.yaxis, [0.02, 0.05, 0.1])
        ax.set(xlabel="ESS", ylabel="root mean square error")

    def _standardised(ax):
        """The errors in units of MCSE, under a standard normal."""
        plots.density(ax, stats.norm(), _theory)
        plots.histogram(ax, _scores, "error / MCSE", (-4, 4), bins=16)

    _caption = (
        f"{_n:,} draws are worth about {chain_ess[_n].mean():,.0f} independent ones. "
        f"{np.sum(np.abs(_scores) < 2)} of the 100 chains are within 2 MCSE of the exact mean."
    )
    show(figure(_falling, _standardised, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    So the mean of a right formula is often 1 MCSE from the draws, and sometimes 2 or 3. The
    **sampled check** compares several things at once, among them the centre, the spread and the
    tails, and reports the worst. The worst of several is usually 1 to 2.5 MCSE even when there is
    no mistake. So the check fails a formula only at a distance that chance can hardly explain.

    ## A mistake that draws cannot see

    An error smaller than a few MCSE is lost in that noise. The **exact check** uses no averages.
    By Bayes' rule, if $q$ is the posterior given the counts $y$, then

    $$\log p(r, y) - \log q(r) = \log p(y)$$

    at every $r$. The left side must be flat, to within rounding. Plant a mistake in $q$, and find
    the smallest one that each check catches.
    """)


@app.cell(hide_code=True)
def _():
    mistake_slider = slider("Mistake in the mean, %", [0, 0.0001, 0.01, 0.1, 1, 3, 10], value=0.1)
    mistake_slider
    return (mistake_slider,)


@app.cell(hide_code=True)
def _(desk_calls, mistake_slider, desk_model, desk_posterior):
    _claim = stats.gamma(
        desk_posterior.shape, scale=(1 + mistake_slider.value / 100) / desk_posterior.rate
    )
    _sampled = conjugacy.check(desk_model, {"rate": _claim}, exact=False, seed=1)
    _exact = conjugacy.check(desk_model, {"rate": _claim}, sample=False, seed=1)
    _mean = conjugacy.Moments(mean=_claim.mean())
    _of_mean = conjugacy.check(desk_model, {"rate": _mean}, sample=False, seed=1)
    _look = style.WRONG if mistake_slider.value else style.EXACT

    def _draws(ax):
        """The claim over the draws."""
        plots.density(ax, _claim, _look)
        plots.histogram(ax, _sampled.samples["rate"], "rate r")

    def _flatness(ax):
        """The difference of the log densities, which is flat only for the right claim."""
        r = np.linspace(2, 6.5, 40)
        joint = stats.gamma.logpdf(r, 2, scale=1 / 3) + stats.poisson.logpmf(
            desk_calls[:, None], r
        ).sum(0)
        gap = joint - _claim.logpdf(r)
        ax.plot(r, gap - gap.mean(), **_look)
        reach = max(np.ptp(gap), 1e-12)
        ax.set(xlabel="rate r", ylabel="log p − log q, less its mean", ylim=(-reach, reach))

    _caption = (
        f"What each check sees of a mistake of {mistake_slider.value:g}%. "
        "Watch the scale of the second plot."
    )
    _by_draws, _by_density = _sampled.entries[0], _exact.entries[0]
    show(
        figure(_draws, _flatness, caption=_caption),
        table(
            ["check", "verdict", "found", "allowed"],
            [
                ["sampled, in MCSE", Badge(_sampled.verdict), _by_draws.distance, _by_draws.limit],
                [
                    "exact, in log density",
                    Badge(_exact.verdict),
                    _by_density.gap,
                    _by_density.tolerance,
                ],
            ],
            ".2g",
        ),
        Text(f"Now claim only the mean, and use no draws. {_of_mean.summary}"),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    At 0% the draws' distance is not 0. It is their own noise, and it hardly moves until the mistake
    outgrows that. Once a distance looks suspicious, the check draws more, and a real mistake then
    stands far out.

    The line under the table claims only a mean, so there is no $\log q$ to subtract. There `check`
    integrates the model's density itself, and the verdict is still exact. It does the same for one
    variable's marginal, and for a predictive.

    Why sample at all? That integral is within reach only when conjugate steps leave one or two
    variables, as lesson 9 begins to show. Beyond that, draws decide, and the verdict says so. Draws
    are also the only way to test code that only draws, and to measure an approximation.

    ## Exercise

    The prior is gamma with shape $a$ and rate $b$, so its density is proportional to
    $r^{a-1} e^{-br}$. Each count $y$ multiplies it by $r^{y} e^{-r}$. The draws agree with the
    function below, and yet it is wrong. Mend it.
    """)


@app.function
def rate_posterior(a, b, counts):
    return stats.gamma(a + sum(counts) - 1, scale=1 / (b + len(counts)))


@app.cell(hide_code=True)
def _():
    exercises.RATE.mark(rate_posterior)


@app.cell(hide_code=True)
def _():
    exercises.RATE.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Predicting](?file=4_predicting.py) · Next:
    [Unknown noise, and choosing λ](?file=6_noise.py)
    """)


if __name__ == "__main__":
    app.run()
