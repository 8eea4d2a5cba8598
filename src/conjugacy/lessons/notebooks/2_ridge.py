import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="2. From least squares to ridge")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    from conjugacy import Sampler, models
    from conjugacy.analytic import KnownNoiseRegression, PolynomialBasis
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 2. From least squares to ridge

    Ten points come from a smooth curve, with noise. We fit a polynomial with weights $w$. Each row
    of $X$ holds the powers $1, x, x^2, \ldots$ of one input, and $y = Xw$ plus normal noise. The
    noise has **precision** $\beta$, which is one over its variance.

    The weights that make the data most probable are the **maximum likelihood estimate** (MLE).
    They are the ones with the least squared error:

    $$w_\text{MLE} = (X^\top X)^{-1} X^\top y$$
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "Degree 9 passes through all ten points. Degree 3 misses them all. Which is closer to new "
        "points from the same curve?",
        {
            "Degree 3": "It has too few weights to follow the noise, so it follows the curve.",
            "Degree 9": "It fits the noise in these ten points, and new points have other noise.",
            "They are about equal": "Both contain a good cubic, but degree 9 has no reason to pick "
            "it.",
        },
        right="Degree 3",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The MLE overfits

    Raise the degree. The error on the ten points can only fall. Watch the error on new ones.
    """)


@app.cell(hide_code=True)
def _():
    _rng = np.random.default_rng(2)
    noise_sd = 0.25
    x, grid = np.linspace(-1, 1, 10), np.linspace(-1, 1, 300)
    truth = np.sin(np.pi * grid)
    y, y_new = _rng.normal(np.sin(np.pi * x), noise_sd), _rng.normal(truth, noise_sd)

    def fitted(degree, ratio=0.0):
        """The fit on the grid, and its rms errors on old and new points. `ratio` is λ/β."""
        basis = PolynomialBasis(degree)
        prior = KnownNoiseRegression(noise_sd=noise_sd, prior_precision=ratio / noise_sd**2)
        w = prior.update(basis(x), y).map
        errors = [np.mean((basis(u) @ w - v) ** 2) ** 0.5 for u, v in [(x, y), (grid, y_new)]]
        return basis(grid) @ w, errors

    def draw_errors(ax, settings, errors, chosen):
        old, new = np.transpose(errors)
        ax.plot(settings, old, color=style.GREY, linestyle="--", label="error on the ten points")
        ax.plot(settings, new, color=style.GREEN, label="error on new points")
        plots.pointer(ax, chosen)
        ax.set(ylabel="root mean square error", ylim=(0, None))

    return draw_errors, fitted, grid, noise_sd, truth, x, y


@app.cell(hide_code=True)
def _():
    degree = slider("Degree", range(10), value=3)
    degree
    return (degree,)


@app.cell(hide_code=True)
def _(degree, draw_errors, fitted, grid, truth, x, y):
    _curve, (_old, _new) = fitted(degree.value)

    def _fit(ax):
        """The least-squares polynomial, the data and the true curve."""
        ax.plot(grid, truth, **style.TRUTH)
        ax.plot(grid, _curve, **style.MLE | {"linewidth": 1.8})
        plots.points(ax, x, y)
        ax.set_ylim(-2.2, 2.2)

    def _errors(ax):
        """The two errors against the degree."""
        draw_errors(ax, range(10), [fitted(d)[1] for d in range(10)], degree.value)
        ax.set(xlabel="degree", xticks=range(10))

    _caption = (
        f"Degree {degree.value}: the error is {_old:.2f} on the ten, and {_new:.2f} on new points."
    )
    show(figure(_fit, _errors, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## A prior tames it

    Those swings need huge weights. Say that you doubt huge weights: give each a normal prior with
    mean 0 and precision $\lambda$. The most probable weights are now the **MAP** (maximum a
    posteriori) estimate. They minimise

    $$\beta \|y - Xw\|^2 + \lambda \|w\|^2, \qquad \text{so} \quad
    w_\text{MAP} = (X^\top X + \tfrac{\lambda}{\beta} I)^{-1} X^\top y.$$

    This is **ridge regression**. Only the ratio $\lambda/\beta$ matters. Keep degree 9, and find
    the ratio that does best on new points.
    """)


@app.cell(hide_code=True)
def _():
    power = slider("log₁₀(λ/β)", range(-8, 3), value=-6)
    power
    return (power,)


@app.cell(hide_code=True)
def _(draw_errors, fitted, grid, power, truth, x, y):
    _curve, (_old, _new) = fitted(9, 10.0**power.value)

    def _fit(ax):
        """The MAP polynomial beside the least-squares one."""
        ax.plot(grid, truth, **style.TRUTH)
        ax.plot(grid, fitted(9)[0], **style.MLE)
        ax.plot(grid, _curve, **style.MAP | {"linewidth": 2.2})
        plots.points(ax, x, y)
        ax.set_ylim(-2.2, 2.2)

    def _errors(ax):
        """The two errors against λ/β."""
        powers = np.linspace(-8, 2, 21)
        draw_errors(ax, powers, [fitted(9, 10**p)[1] for p in powers], power.value)
        ax.set(xlabel="log₁₀(λ/β)")

    _caption = f"The error is {_old:.2f} on the ten points, and {_new:.2f} on new ones."
    show(figure(_fit, _errors, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The MAP is a compromise

    A straight line has just two weights, so we can draw them. This time the prior's mean $m$ is
    not zero. As $\lambda/\beta$ grows, the MAP travels from the MLE to $m$.

    The MAP is only the peak of the posterior. The rings hold 50%, 90% and 99% of it.
    """)


@app.cell(hide_code=True)
def _():
    line_ratio = slider("λ/β", [0.01, 0.3, 1, 3, 10, 30, 300], value=3)
    line_ratio
    return (line_ratio,)


@app.cell(hide_code=True)
def _(line_ratio, noise_sd, x, y):
    _X, _m = PolynomialBasis(1)(x), [0.8, -0.2]

    def _prior(ratio):
        return {"noise_sd": noise_sd, "prior_mean": _m, "prior_sd": noise_sd / ratio**0.5}

    def _posterior(ratio):
        return KnownNoiseRegression(**_prior(ratio)).update(_X, y)

    _model = models.known_noise_regression(_X, y, **_prior(line_ratio.value))
    _draws = Sampler().draw(_model, seed=1).values["w"]

    def _journey(ax):
        here = _posterior(line_ratio.value)
        path = np.array([_posterior(r).map for r in np.logspace(-2, 4, 30)])
        plots.dots(ax, _draws)
        plots.rings(ax, here.coefficients)
        ax.plot(*path.T, **style.MAP | {"label": "path of the MAP"}, zorder=4)
        plots.mark(ax, here.mle, style.MLE)
        plots.mark(ax, _m, style.PRIOR | {"label": "prior mean"})
        plots.mark(ax, here.map, style.MAP, above=False)
        ax.set(xlim=(-0.35, 0.95), ylim=(-0.45, 1.25))

    show(figure(_journey, caption="The posterior of a line's two weights, over draws from NUTS."))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Find the MAP when the prior's mean is $m$. It minimises

    $$\|y - Xw\|^2 + \tfrac{\lambda}{\beta} \|w - m\|^2.$$

    The function below is right only when $m = 0$. Mend it. A normal's peak is also its mean, so
    `check` tests your answer as the mean of the posterior.
    """)


@app.function
def ridge(X, y, ratio, prior_mean):
    A = X.T @ X + ratio * np.eye(X.shape[1])
    return np.linalg.solve(A, X.T @ y)


@app.cell(hide_code=True)
def _():
    exercises.RIDGE.mark(ridge)


@app.cell(hide_code=True)
def _():
    exercises.RIDGE.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [A coin](?file=1_coin.py) · Next: [Completing the square](?file=3_square.py)
    """)


if __name__ == "__main__":
    app.run()
