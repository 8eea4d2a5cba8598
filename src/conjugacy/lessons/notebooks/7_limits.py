# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="7. Where conjugacy ends")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import special, stats

    from conjugacy import Sampler, models
    from conjugacy.analytic import (
        LaplacePriorRegression,
        LogisticRegression,
        PolynomialBasis,
        StudentNoiseRegression,
    )
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 7. Where conjugacy ends

    We could complete the square because the log prior and the log likelihood were both quadratic
    in $w$. Change either, and there is no square to complete. NUTS still works. Here are three
    such changes, each beside the nearest closed form.

    The first is a **Laplace prior**, whose density falls as $e^{-|w|/s}$. Its MAP is the
    **lasso**, which sets some weights to exactly zero.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "The lasso sets a weight to exactly 0. What is the posterior probability that it is "
        "exactly 0?",
        {
            "1": "The MAP is only the posterior's highest point. The rest of it is still there.",
            "Between 0 and 1": "That needs a prior with a lump of probability on 0, such as a "
            "spike and slab. The Laplace prior has a corner there, but no lump.",
            "0": "The posterior has a density, so no single value has any probability.",
        },
        right="0",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## A sparse MAP

    Six inputs, of which only the first two matter. Tighten the prior. Under a normal prior the
    weights shrink. Under a Laplace prior of the same sd they reach zero, one after another.
    """)


@app.cell(hide_code=True)
def _():
    _rng = np.random.default_rng(3)
    sparse_w = np.array([1.5, -1, 0, 0, 0, 0])
    sparse_X = _rng.normal(size=(50, 6))
    sparse_y = _rng.normal(sparse_X @ sparse_w, 1)
    return sparse_X, sparse_w, sparse_y


@app.cell(hide_code=True)
def _():
    spread_slider = slider("Prior sd", [0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1, 3], value=1)
    spread_slider
    return (spread_slider,)


@app.cell(hide_code=True)
def _(sparse_X, spread_slider, sparse_w, sparse_y):
    _fit = LaplacePriorRegression(noise_sd=1, prior_sd=spread_slider.value).update(
        sparse_X, sparse_y
    )

    def _weights(ax):
        at = np.arange(1, 7)
        ax.axhline(0, color=style.GREY, linewidth=0.6)
        ax.plot(at - 0.12, _fit.mean, "s", color=style.INK, label="ridge (normal prior)")
        ax.plot(at + 0.12, _fit.l1_map, "o", color=style.PURPLE, label="lasso (Laplace prior)")
        ax.plot([at - 0.3, at + 0.3], [sparse_w, sparse_w], **style.TRUTH)
        ax.set(xlabel="input", xticks=at, ylabel="weight", ylim=(-1.4, 2))

    _caption = (
        f"Weights at exactly zero: {np.sum(_fit.l1_map == 0)} by the lasso, and none by ridge."
    )
    show(figure(_weights, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## But no sparse posterior

    Now sample the posterior under the Laplace prior. The first weight matters, and the sixth does
    not. The closed form beside it is the posterior under the normal prior.
    """)


@app.cell(hide_code=True)
def _():
    nuts_slider = slider("Prior sd", [0.05, 0.1, 0.2, 0.5, 1], value=0.2)
    nuts_slider
    return (nuts_slider,)


@app.cell(hide_code=True)
def _(sparse_X, nuts_slider, sparse_y):
    _prior = {"noise_sd": 1.0, "prior_sd": nuts_slider.value}
    _fit = LaplacePriorRegression(**_prior).update(sparse_X, sparse_y)
    _draws = (
        Sampler()
        .draw(models.laplace_prior_regression(sparse_X, sparse_y, **_prior), seed=1)
        .points["w"]
    )

    def _weight(ax, j):
        plots.density(ax, stats.norm(_fit.mean[j], _fit.sd[j]), style.APPROXIMATE)
        plots.histogram(ax, _draws[:, j], f"weight of input {j + 1}")
        ax.axvline(_fit.l1_map[j], **style.MAP | {"label": "lasso", "linewidth": 2})

    def _needed(ax):
        """The posterior of a weight that matters."""
        _weight(ax, 0)

    def _idle(ax):
        """The posterior of a weight that does not."""
        _weight(ax, 5)

    _caption = (
        f"The lasso has {np.sum(_fit.l1_map == 0)} of 6 weights at zero. "
        f"The draws have {np.sum(_draws == 0)} of {_draws.size:,}."
    )
    show(figure(_needed, _idle, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Outliers

    Normal noise makes a wild point so improbable that the line will move a long way to get nearer
    to it. **Student-t noise** expects a wild point now and then. Lift the last point, and see
    which fit lets go of it.
    """)


@app.cell(hide_code=True)
def _():
    lift_slider = slider("Lift of the last point", [0, 1, 2, 4, 6, 8], value=4)
    lift_slider
    return (lift_slider,)


@app.cell(hide_code=True)
def _(lift_slider):
    _x, _line = np.linspace(-1, 1, 12), PolynomialBasis(1)
    _y = np.random.default_rng(2).normal(0.5 * _x, 0.2) + lift_slider.value * (_x == 1)
    _prior = {"noise_sd": 0.3, "prior_sd": 2.0, "df": 4.0}
    _fit = StudentNoiseRegression(**_prior).update(_line(_x), _y)
    _model = models.student_noise_regression(_line(_x), _y, **_prior)
    _draws = Sampler().draw(_model, seed=1).points["w"]
    _normal = style.EXACT | {"label": "exact, with normal noise"}
    _robust = style.SAMPLED | {"label": "sampled, with Student-t noise"}

    def _lines(ax):
        """The mean line under each kind of noise."""
        ax.plot(_x, _line(_x) @ _fit.mean, **_normal)
        ax.plot(_x, _line(_x) @ _draws.mean(axis=0), **_robust)
        plots.points(ax, _x, _y)
        ax.set_ylim(-1.8, 9)

    def _slopes(ax):
        """The posterior of the slope under each kind of noise."""
        plots.density(ax, stats.norm(_fit.mean[1], _fit.sd[1]), _normal)
        plots.histogram(ax, _draws[:, 1], "slope w₁", look=_robust)
        ax.set_xlim(-0.2, 2.8)

    _caption = (
        f"The slope is {_fit.mean[1]:.2f} with normal noise, and {_draws[:, 1].mean():.2f} with "
        "Student-t noise. The true slope is 0.5."
    )
    show(figure(_lines, _slopes, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Logistic regression

    Now $y$ is 0 or 1, and the chance of a 1 is $1/(1 + e^{-w^\top x})$. The usual closed form is
    the **Laplace approximation**, no relation of the Laplace prior: a normal at the posterior's
    peak, with the same curvature.

    With few points the posterior is skewed. It falls off quickly towards small slopes and slowly
    towards large ones, because a few points say little about how steep a steep curve is. How many
    points does the normal need?
    """)


@app.cell(hide_code=True)
def _():
    count_slider = slider("Points", [6, 12, 25, 50, 100, 400], value=12)
    count_slider
    return (count_slider,)


@app.cell(hide_code=True)
def _(count_slider):
    _rng, _line = np.random.default_rng(1), PolynomialBasis(1)
    _x = np.linspace(-2, 2, count_slider.value)
    _y = (_rng.random(count_slider.value) < special.expit(2 * _x)).astype(int)
    _fit = LogisticRegression(prior_sd=4).update(_line(_x), _y)
    _model = models.logistic_regression(_line(_x), _y, prior_sd=4)
    _draws = Sampler().draw(_model, seed=1).points["w"]

    def _chances(ax):
        """The predicted chance of a 1."""
        grid = np.linspace(-2, 2, 41)
        ax.plot(grid, _fit.predictive(_line(grid)).mean(), **style.APPROXIMATE)
        ax.plot(grid, special.expit(_draws @ _line(grid).T).mean(axis=0), **style.SAMPLED)
        plots.points(ax, _x, _y)
        ax.set_ylabel("chance that y = 1")

    def _slopes(ax):
        """The approximation to the slope's posterior, over its draws."""
        plots.density(ax, stats.norm(_fit.mean[1], _fit.sd[1]), style.APPROXIMATE)
        plots.histogram(ax, _draws[:, 1], "slope w₁")

    _miss = (_draws[:, 1].mean() - _fit.mean[1]) / _draws[:, 1].std()
    _caption = f"The approximation puts the slope's mean {_miss:.2f} posterior sds too low."
    show(figure(_chances, _slopes, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Conjugacy often survives in pieces. Student-t noise with $\nu$ degrees of freedom is normal
    noise in which each point has its own hidden precision:

    $$\tau \sim \text{Gamma}(\text{shape } \nu/2, \text{ rate } \nu/2), \qquad
    y \sim N(w^\top x, \sigma^2 / \tau).$$

    Given the $\tau$'s, $w$ has the posterior from the exercise of lesson 3. Given $w$, each $\tau$
    is gamma. A **Gibbs sampler** draws from the two in turn. Find that gamma, in terms of the
    residual $r = y - w^\top x$. This attempt drops a factor of the likelihood.
    """)


@app.function
def trust_given_weights(residuals, sigma, nu):
    shape = nu / 2
    rate = (nu + (residuals / sigma) ** 2) / 2
    return stats.gamma(shape, scale=1 / rate)


@app.cell(hide_code=True)
def _():
    exercises.TRUST.mark(trust_given_weights)


@app.cell(hide_code=True)
def _():
    exercises.TRUST.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Unknown noise, and choosing λ](?file=6_noise.py) · Next: [Find the bug](?file=8_bugs.py)
    """)


if __name__ == "__main__":
    app.run()
