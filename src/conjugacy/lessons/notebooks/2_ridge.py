# Version 2 of this lesson. `conjugacy teach` reads this line.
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
    sine_noise = 0.25
    sine_x, sine_grid = np.linspace(-1, 1, 10), np.linspace(-1, 1, 300)
    sine_curve = np.sin(np.pi * sine_grid)
    sine_y, fresh_y = (
        _rng.normal(np.sin(np.pi * sine_x), sine_noise),
        _rng.normal(sine_curve, sine_noise),
    )

    def fit_sine(degree, ratio=0.0):
        """The fit on the grid, and its rms errors on old and new points. `ratio` is λ/β."""
        basis = PolynomialBasis(degree)
        prior = KnownNoiseRegression(noise_sd=sine_noise, prior_precision=ratio / sine_noise**2)
        w = prior.update(basis(sine_x), sine_y).map
        errors = [
            np.mean((basis(u) @ w - v) ** 2) ** 0.5
            for u, v in [(sine_x, sine_y), (sine_grid, fresh_y)]
        ]
        return basis(sine_grid) @ w, errors

    def draw_errors(ax, settings, errors, chosen):
        old, new = np.transpose(errors)
        ax.plot(settings, old, color=style.GREY, linestyle="--", label="error on the ten points")
        ax.plot(settings, new, color=style.INK, label="error on new points")
        plots.pointer(ax, chosen)
        ax.set(ylabel="root mean square error", ylim=(0, None))

    return draw_errors, fit_sine, sine_grid, sine_noise, sine_curve, sine_x, sine_y


@app.cell(hide_code=True)
def _():
    degree_slider = slider("Degree", range(10), value=3)
    degree_slider
    return (degree_slider,)


@app.cell(hide_code=True)
def _(degree_slider, draw_errors, fit_sine, sine_grid, sine_curve, sine_x, sine_y):
    _curve, (_old, _new) = fit_sine(degree_slider.value)

    def _fit(ax):
        """The least-squares polynomial, the data and the true curve."""
        ax.plot(sine_grid, sine_curve, **style.TRUTH)
        ax.plot(sine_grid, _curve, **style.MLE | {"linewidth": 1.8})
        plots.points(ax, sine_x, sine_y)
        ax.set_ylim(-2.2, 2.2)

    def _errors(ax):
        """The two errors against the degree."""
        draw_errors(ax, range(10), [fit_sine(d)[1] for d in range(10)], degree_slider.value)
        ax.set(xlabel="degree", xticks=range(10))

    _caption = (
        f"Degree {degree_slider.value}: the error is {_old:.2f} on the ten, "
        f"and {_new:.2f} on new points."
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
    power_slider = slider("log₁₀(λ/β)", range(-8, 3), value=-6)
    power_slider
    return (power_slider,)


@app.cell(hide_code=True)
def _(draw_errors, fit_sine, sine_grid, power_slider, sine_curve, sine_x, sine_y):
    _curve, (_old, _new) = fit_sine(9, 10.0**power_slider.value)

    def _fit(ax):
        """The MAP polynomial beside the least-squares one."""
        ax.plot(sine_grid, sine_curve, **style.TRUTH)
        ax.plot(sine_grid, fit_sine(9)[0], **style.MLE)
        ax.plot(sine_grid, _curve, **style.MAP | {"linewidth": 2.2})
        plots.points(ax, sine_x, sine_y)
        ax.set_ylim(-2.2, 2.2)

    def _errors(ax):
        """The two errors against λ/β."""
        powers = np.linspace(-8, 2, 21)
        draw_errors(ax, powers, [fit_sine(9, 10**p)[1] for p in powers], power_slider.value)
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
    ratio_slider = slider("λ/β", [0.01, 0.3, 1, 3, 10, 30, 300], value=3)
    ratio_slider
    return (ratio_slider,)


@app.cell(hide_code=True)
def _(ratio_slider, sine_noise, sine_x, sine_y):
    _X, _m = PolynomialBasis(1)(sine_x), [0.8, -0.2]

    def _prior(ratio):
        return {"noise_sd": sine_noise, "prior_mean": _m, "prior_sd": sine_noise / ratio**0.5}

    def _posterior(ratio):
        return KnownNoiseRegression(**_prior(ratio)).update(_X, sine_y)

    _model = models.known_noise_regression(_X, sine_y, **_prior(ratio_slider.value))
    _draws = Sampler().draw(_model, seed=1).values["w"]

    def _journey(ax):
        here = _posterior(ratio_slider.value)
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
