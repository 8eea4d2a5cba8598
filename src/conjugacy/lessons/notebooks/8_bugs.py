# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="8. Find the bug")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    import conjugacy  # noqa: F401
    from conjugacy import Sampler, models
    from conjugacy.analytic import NormalKnownVariance
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 8. Find the bug

    A wrong posterior rarely looks wrong. It is smooth, it sits near the data, and it narrows as
    data arrive. Each bug in this lesson is of a kind that has been reported in published software.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "You have derived a posterior, and will test it on one problem. Which is the best test?",
        {
            "Noise sd 3, prior mean 5 and sd 2, 4 points": "No number is 0 or 1, no two coincide, "
            "and "
            "both the prior and the data matter.",
            "Noise sd 1, prior N(0, 1), 10 points": "At 1, an sd equals its variance and its "
            "precision. At 0, a forgotten prior mean changes nothing.",
            "Noise sd 3, prior mean 5 and sd 2, a million points": "So many points drown the "
            "prior, "
            "and its mistakes with it.",
        },
        right="Noise sd 3, prior mean 5 and sd 2, 4 points",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Bugs hide at special values

    This claim for the mean of three values uses the noise sd where its variance belongs. Find the
    one setting at which a test would pass.
    """)


@app.cell(hide_code=True)
def _():
    three_values = np.array([4.0, 6.0, 11.0])

    def muddled_posterior(noise_sd):
        """The posterior that a mix-up of the sd and the variance gives."""
        return (
            NormalKnownVariance(mean=1, sd=2, noise_sd=noise_sd**0.5)
            .update(three_values)
            .distribution()
        )

    bug_look = style.WRONG | {"linestyle": "-.", "label": "with the bug"}
    return muddled_posterior, bug_look, three_values


@app.cell(hide_code=True)
def _():
    noise_slider = slider("Noise sd", [0.25, 0.5, 0.75, 1, 1.5, 2, 3], value=2)
    noise_slider
    return (noise_slider,)


@app.cell(hide_code=True)
def _(muddled_posterior, noise_slider, bug_look, three_values):
    _right = (
        NormalKnownVariance(mean=1, sd=2, noise_sd=noise_slider.value)
        .update(three_values)
        .distribution()
    )

    def _both(ax):
        plots.density(ax, _right)
        plots.density(ax, muddled_posterior(noise_slider.value), bug_look)
        ax.set(xlabel="mean μ", ylabel="density", xlim=(0, 10))

    _caption = (
        f"The right sd is {_right.std():.3f}. "
        f"The bug gives {muddled_posterior(noise_slider.value).std():.3f}."
    )
    show(figure(_both, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    In real work you have no blue curve to compare with. But you do have the model, and its draws
    take sides.
    """)


@app.cell(hide_code=True)
def _(muddled_posterior, bug_look, three_values):
    _model = models.normal_known_variance(three_values, mean=1, sd=2, noise_sd=3)
    _draws = Sampler().draw(_model, seed=1).values["mu"]

    def _sides(ax):
        plots.density(
            ax, NormalKnownVariance(mean=1, sd=2, noise_sd=3).update(three_values).distribution()
        )
        plots.density(ax, muddled_posterior(3), bug_look)
        plots.histogram(ax, _draws, "mean μ")

    show(figure(_sides, caption="Both formulas at a noise sd of 3, over draws from NUTS."))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Each of the next four functions has one bug. Read it and name the bug before you open the
    diagnosis. Then mend it. A diagnosis gives the wrong parameter and its right value. Where it
    can, it also names the slip, or the factor of the model whose term is at fault.

    Each answer is marked on three problems, so a mend that suits only one set of numbers fails.

    ## Bug 1: calls to a help desk

    The counts are Poisson. Their rate has a gamma prior with shape $a$ and rate $b$.
    """)


@app.function
def calls_posterior(a, b, counts):
    shape = a + sum(counts)
    rate = b + len(counts)
    return stats.gamma(shape, scale=rate)


@app.cell(hide_code=True)
def _():
    exercises.CALLS.mark(calls_posterior, spoil=False)


@app.cell(hide_code=True)
def _():
    exercises.CALLS.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Bug 2: the mean of a normal

    The noise sd is known, and the mean has a normal prior.
    """)


@app.function
def mean_posterior(y, noise_sd, prior_mean, prior_sd):
    variance = 1 / (len(y) + 1 / prior_sd**2)
    mean = variance * (sum(y) / noise_sd**2 + prior_mean / prior_sd**2)
    return stats.norm(mean, np.sqrt(variance))


@app.cell(hide_code=True)
def _():
    exercises.MEAN.mark(mean_posterior, spoil=False)


@app.cell(hide_code=True)
def _():
    exercises.MEAN.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Bug 3: the evidence

    With the weights integrated out, a regression's $y$ is normal with mean 0 and covariance
    $C = \sigma_\epsilon^2 I + \sigma_w^2 X X^\top$. No draws of $w$ would show this bug.
    """)


@app.function
def log_evidence(X, y, noise_sd, prior_sd):
    C = noise_sd**2 * np.eye(len(y)) + prior_sd**2 * X @ X.T
    log_det = np.linalg.slogdet(C).logabsdet
    return -(len(y) * np.log(2 * np.pi) - log_det + y @ np.linalg.solve(C, y)) / 2


@app.cell(hide_code=True)
def _():
    exercises.EVIDENCE.mark(log_evidence, spoil=False)


@app.cell(hide_code=True)
def _():
    exercises.EVIDENCE.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Bug 4: a prediction with unknown noise

    The predictive is a Student t. Its mean, variance and degrees of freedom have been worked out,
    and are right.
    """)


@app.function
def t_predictive(mean, variance, df):
    return stats.t(df, mean, np.sqrt(variance))


@app.cell(hide_code=True)
def _():
    exercises.TAILS.mark(t_predictive, spoil=False)


@app.cell(hide_code=True)
def _():
    exercises.TAILS.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Your own

    Now write both halves: the model in PyMC, and your claim about its posterior. To start you off,
    here are four exponential lifetimes with a gamma prior on their rate. The claim is still the
    prior. Derive the posterior. Then replace the model with one from your own work.

    A claim maps each variable's name to a SciPy distribution. For a conditional, give a function,
    as in `{"w": lambda s2: stats.norm(m, s2**0.5)}`. A claim about one variable of several, or a
    `conjugacy.Moments(mean=...)`, is judged exactly too if the model can be integrated, and by
    draws if not. You can use `np`, `stats` and `conjugacy` here, and add cells of your own.
    """)


@app.function
def my_derivation():
    import pymc as pm

    hours = np.array([2.1, 0.7, 5.3, 1.6])
    with pm.Model() as model:
        rate = pm.Gamma("rate", alpha=3.0, beta=2.0)
        pm.Exponential("hours", lam=rate, observed=hours)
    claim = {"rate": stats.gamma(3.0, scale=1 / 2.0)}
    return model, claim


@app.cell(hide_code=True)
def _():
    exercises.OWN.mark(my_derivation)


@app.cell(hide_code=True)
def _():
    exercises.OWN.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Outside these lessons, the same check is one call:

    ```python
    result = conjugacy.check(model, claim)
    conjugacy.report(result).save("report.html")
    ```

    When you are stuck, `print(conjugacy.derive(model))` shows each conditional, term by term. The
    next lesson is about how to read it.
    """)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Where conjugacy ends](?file=7_limits.py) · Next:
    [Reading a posterior off a model](?file=9_factors.py)
    """)


if __name__ == "__main__":
    app.run()
