# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="6. Unknown noise, and choosing λ")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    from conjugacy import Sampler, models
    from conjugacy.analytic import (
        GaussianBasis,
        GaussianProcess,
        KnownNoiseRegression,
        PolynomialBasis,
        SquaredExponential,
        UnknownNoiseRegression,
    )
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 6. Unknown noise, and choosing λ

    So far we were handed the noise level, the prior's precision and the shape of the curve. This
    lesson gets each of them from the data.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "You fit a line to four points, and estimate the noise from the same four. How many "
        "standard "
        "errors each side does a 95% interval for the slope need?",
        {
            "About 2": "That holds when the noise is known. Four points may understate it badly.",
            "About 2.5": "That is right for eight points. With four, only two are left to show "
            "noise.",
            "More than 4": "It is 4.3. The noise could well be several times your estimate.",
        },
        right="More than 4",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Unknown noise gives heavy tails

    For each value of the noise variance $\sigma^2$, the slope's posterior is a normal. Averaging
    those normals over $\sigma^2$ mixes narrow ones with wide ones. The mixture is a **Student t**.
    With a vague prior, $N$ points and $D$ weights, it has $N - D$ degrees of freedom.
    """)


@app.function(hide_code=True)
def line_data(n):
    x = np.linspace(-1, 1, n)
    return PolynomialBasis(1)(x), np.random.default_rng(1).normal(0.5 + x, 0.5)


@app.cell(hide_code=True)
def _():
    count_slider = slider("Points", [3, 4, 5, 6, 8, 12, 20, 50], value=4)
    count_slider
    return (count_slider,)


@app.cell(hide_code=True)
def _(count_slider):
    _posterior = UnknownNoiseRegression().update(*line_data(count_slider.value))
    _t, _z = stats.t(_posterior.df), np.linspace(-6, 6, 241)

    def _middle(ax):
        """The t beside the normal."""
        ax.plot(_z, _t.pdf(_z), **style.EXACT)
        ax.plot(
            _z,
            stats.norm.pdf(_z),
            **style.APPROXIMATE | {"label": "as if the noise were known", "linestyle": "-."},
        )
        ax.set(xlabel="slope, in standard errors from its estimate", ylabel="density")

    def _tails(ax):
        """The same two on a log scale."""
        _middle(ax)
        ax.set(yscale="log", ylim=(1e-5, 1), ylabel="density, on a log scale")
        plots.plain_ticks(ax.yaxis, [0.0001, 0.01, 1])

    _caption = (
        f"Degrees of freedom: {_posterior.df:g}. A 95% interval needs ±{_t.ppf(0.975):.2f} "
        "standard "
        "errors, where a normal needs ±1.96."
    )
    show(figure(_middle, _tails, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The conjugate prior is inverse-gamma for $\sigma^2$, and normal for $w$ with a spread that
    scales with $\sigma$:

    $$\sigma^2 \sim \text{InvGamma}(a, b), \qquad w \mid \sigma^2 \sim N(0, \sigma^2 I / \lambda).$$

    The posterior has the same form. NUTS samples $\sigma^2$ and $w$ together and knows nothing of
    a t, but its slopes follow one.
    """)


@app.cell(hide_code=True)
def _():
    nuts_slider = slider("Points", [4, 6, 12, 50], value=6)
    nuts_slider
    return (nuts_slider,)


@app.cell(hide_code=True)
def _(nuts_slider):
    _prior = {"relative_sd": 4.0, "noise_shape": 1.0, "noise_scale": 0.2}
    _posterior = UnknownNoiseRegression(**_prior).update(*line_data(nuts_slider.value))
    _model = models.unknown_noise_regression(*line_data(nuts_slider.value), **_prior)
    _draws = Sampler().draw(_model, seed=1).points

    def _noise(ax):
        """The posterior of the noise variance, over its draws."""
        window = (0, _posterior.noise_variance.ppf(0.99))
        plots.density(ax, _posterior.noise_variance, window=window)
        plots.histogram(ax, _draws["s2"], "noise variance σ²", window)

    def _slope(ax):
        """The posterior of the slope, over its draws."""
        t = _posterior.coefficients
        plots.density(ax, stats.t(t.df, t.loc[1], t.shape[1, 1] ** 0.5))
        plots.histogram(ax, _draws["w"][:, 1], "slope w₁")

    show(figure(_noise, _slope, caption="The closed forms, over draws from NUTS."))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The evidence picks a degree

    The **evidence** is the probability of the data before any fitting, averaged over the prior:

    $$p(y) = \int p(y \mid w) \, p(w) \, dw$$

    A model that is too simple cannot produce the data. One that is too flexible can produce so
    many other data sets that each gets little probability. No points need be held out to see this.

    These 20 points come from a polynomial. The noise is known again. Find the degree that the
    evidence likes best. What do the higher ones gain?
    """)


@app.cell(hide_code=True)
def _():
    cubic_x, cubic_grid = np.linspace(-1, 1, 20), np.linspace(-1.15, 1.15, 120)
    cubic_noise = 0.2
    cubic_y = np.random.default_rng(1).normal(
        0.3 - 2 * cubic_x + 0.5 * cubic_x**2 + 3 * cubic_x**3, cubic_noise
    )

    def fit_cubic(degree, precision=0.1):
        prior = KnownNoiseRegression(noise_sd=cubic_noise, prior_precision=precision)
        return prior.update(PolynomialBasis(degree)(cubic_x), cubic_y)

    def draw_fit(ax, predictive, look=style.EXACT):
        plots.band(ax, cubic_grid, predictive.interval(0.95), look)
        ax.plot(cubic_grid, predictive.mean(), **look)
        plots.points(ax, cubic_x, cubic_y)
        ax.set_ylim(-2, 3)

    return draw_fit, cubic_grid, cubic_noise, fit_cubic, cubic_x, cubic_y


@app.cell(hide_code=True)
def _():
    degree_slider = slider("Degree", range(10), value=1)
    degree_slider
    return (degree_slider,)


@app.cell(hide_code=True)
def _(degree_slider, draw_fit, cubic_grid, fit_cubic):
    _evidence = np.array([fit_cubic(_d).log_evidence for _d in range(10)])
    _shares = np.exp(_evidence - np.logaddexp.reduce(_evidence))

    def _fit(ax):
        """The predictive mean and 95% interval."""
        draw_fit(
            ax,
            fit_cubic(degree_slider.value).predictive(
                PolynomialBasis(degree_slider.value)(cubic_grid)
            ),
        )

    def _by_degree(ax):
        """Each degree's share of the evidence."""
        ax.bar(range(10), 100 * _shares, color=style.BLUE, label="evidence")
        plots.pointer(ax, degree_slider.value)
        ax.set(xlabel="degree", ylabel="share of the evidence, %", xticks=range(10))

    _caption = (
        "The band is the 95% predictive interval. The log evidence is "
        f"{_evidence[degree_slider.value]:.1f}."
    )
    show(figure(_fit, _by_degree, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The evidence picks λ

    Or keep degree 9, and let the prior's precision $\lambda$ do the restraining. Choosing the
    $\lambda$ with the highest evidence is called **empirical Bayes**.
    """)


@app.cell(hide_code=True)
def _():
    power_slider = slider("log₁₀ λ", range(-5, 3), value=-4)
    power_slider
    return (power_slider,)


@app.cell(hide_code=True)
def _(draw_fit, cubic_grid, fit_cubic, power_slider):
    _posterior = fit_cubic(9, 10.0**power_slider.value)

    def _fit(ax):
        """The predictive mean and 95% interval."""
        draw_fit(ax, _posterior.predictive(PolynomialBasis(9)(cubic_grid)))

    def _by_precision(ax):
        """The log evidence against λ."""
        powers = np.linspace(-5, 2, 29)
        ax.plot(powers, [fit_cubic(9, 10**p).log_evidence for p in powers], color=style.BLUE)
        plots.pointer(ax, power_slider.value)
        ax.set(xlabel="log₁₀ λ", ylabel="log evidence")

    show(figure(_fit, _by_precision, caption=f"The log evidence is {_posterior.log_evidence:.1f}."))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## From bases to a Gaussian process

    Swap the powers of $x$ for bell-shaped bumps $\phi_j(x)$, evenly spaced. Use more and more
    bumps, and shrink each weight's prior variance in step with their spacing. Nothing overfits.
    The fit settles down, because it depends on the bumps only through the prior covariance of the
    curve:

    $$k(x, x') = \frac{1}{\lambda} \sum_j \phi_j(x) \, \phi_j(x')$$

    The sum becomes an integral, and $k$ becomes a bell in $x - x'$. A **Gaussian process** starts
    from $k$, and needs no weights at all.
    """)


@app.cell(hide_code=True)
def _():
    bumps_slider = slider("Bumps", [3, 4, 5, 6, 8, 10, 12, 24], value=6)
    bumps_slider
    return (bumps_slider,)


@app.cell(hide_code=True)
def _(bumps_slider, draw_fit, cubic_grid, cubic_noise, cubic_x, cubic_y):
    _width = 0.3
    _centres, _spacing = np.linspace(-2, 2, bumps_slider.value, retstep=True)

    def _basis(inputs):
        return GaussianBasis(_centres, width=_width)(inputs)[:, 1:]  # without the constant

    _variance = _spacing / (_width * np.sqrt(np.pi))  # which makes k(x, x) tend to 1
    _prior = KnownNoiseRegression(noise_sd=cubic_noise, prior_cov=_variance)
    _finite = _prior.update(_basis(cubic_x), cubic_y).predictive(_basis(cubic_grid))
    _kernel = SquaredExponential(length=np.sqrt(2) * _width, sd=1)
    _limit = (
        GaussianProcess(kernel=_kernel, noise_sd=cubic_noise)
        .update(cubic_x, cubic_y)
        .predictive(cubic_grid)
    )
    _bumpy = style.EXACT | {"label": "with bumps"}
    _look = {"color": style.INK, "linestyle": "--", "label": "Gaussian process"}

    def _fit(ax):
        """The fit with bumps, and the Gaussian process's interval."""
        draw_fit(ax, _finite, _bumpy)
        plots.edges(ax, cubic_grid, _limit.interval(0.95), _look)

    def _covariance(ax):
        """The prior covariance between the curve at 0 and at x."""
        ax.plot(cubic_grid, _variance * _basis(cubic_grid) @ _basis([0])[0], **_bumpy)
        ax.plot(cubic_grid, _kernel(cubic_grid[:, None], np.zeros((1, 1))), **_look)
        ax.set(xlabel="x", ylabel="prior covariance k(0, x)")

    _gap = np.abs(_finite.mean() - _limit.mean()).max()
    _caption = (
        f"With {bumps_slider.value} bumps, the mean is within {_gap:.2g} of the Gaussian process's."
    )
    show(figure(_fit, _covariance, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Go back to unknown noise, with its conjugate prior. Find the posterior of $\sigma^2$, with $w$
    integrated out. The joint density is proportional to

    $$(\sigma^2)^{-a - 1 - (N + D)/2} \, e^{-Q / 2\sigma^2}, \qquad
    Q = 2b + \|y - Xw\|^2 + \lambda w^\top w.$$

    `mu` is the posterior mean of $w$. This attempt reads off the shape and the scale too hastily.
    """)


@app.function
def noise_posterior(X, y, mu, lam, a, b):
    residuals = y - X @ mu
    shape = a + (len(y) + len(mu)) / 2
    scale = b + residuals @ residuals / 2
    return stats.invgamma(shape, scale=scale)


@app.cell(hide_code=True)
def _():
    exercises.NOISE.mark(noise_posterior)


@app.cell(hide_code=True)
def _():
    exercises.NOISE.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Does NUTS agree?](?file=5_nuts.py) · Next: [Where conjugacy ends](?file=7_limits.py)
    """)


if __name__ == "__main__":
    app.run()
