# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="4. Predicting")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    from conjugacy import Sampler, models
    from conjugacy.analytic import KnownNoiseRegression, PolynomialBasis
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 4. Predicting

    We have fitted a line, and its weights have the posterior $N(\mu, \Sigma)$. What will $y$ be at
    a new input $x$, whose row is $x_* = (1, x)$? The **plug-in** answer takes the best line as
    true, and adds noise of precision $\beta$. The **posterior predictive** averages over every
    line that the posterior allows.

    | | Mean | Variance |
    |:--|:--|:--|
    | plug-in | $\mu^\top x_*$ | $1/\beta$ |
    | posterior predictive | $\mu^\top x_*$ | $1/\beta + x_*^\top \Sigma x_*$ |
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "Eight points lie between x = −1 and 1. The model is right. How often does the plug-in 95% "
        "interval hold a new y at x = 6?",
        {
            "95% of the time": "That would need the fitted line to be the true one.",
            "About 85%": "That is nearer the mark just beyond the data. At x = 6 it is far worse.",
            "Less than half the time": "A small error in the slope is six times as large out "
            "there, "
            "and the plug-in interval makes no room for it.",
        },
        right="Less than half the time",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Two parts of the variance

    The term $1/\beta$ is noise in the new measurement. The term $x_*^\top \Sigma x_*$ is our doubt
    about the line. Add points, and see which of the two shrinks.
    """)


@app.cell(hide_code=True)
def _():
    line_noise, line_prior_sd = 0.5, 2.0
    line_prior = KnownNoiseRegression(noise_sd=line_noise, prior_sd=line_prior_sd)
    line_rows = PolynomialBasis(1)
    line_grid = np.linspace(-3, 6, 73)
    plug_in_look = style.MAP | {"label": "plug-in"}

    def line_data(n):
        x = np.linspace(-1, 1, n)
        return line_rows(x), np.random.default_rng(0).normal(0.5 + 0.4 * x, line_noise)

    return line_data, line_grid, line_rows, line_noise, plug_in_look, line_prior, line_prior_sd


@app.cell(hide_code=True)
def _():
    count_slider = slider("Points", [2, 4, 8, 16, 32, 64, 128], value=8)
    count_slider
    return (count_slider,)


@app.cell(hide_code=True)
def _(count_slider, line_data, line_grid, line_rows, plug_in_look, line_prior):
    _X, _y = line_data(count_slider.value)
    _posterior = line_prior.update(_X, _y)
    _parts = _posterior.predictive_parts(line_rows(line_grid))

    def _bands(ax):
        """The two 95% intervals along x."""
        plots.band(ax, line_grid, _parts.interval(), style.EXACT | {"label": "exact predictive"})
        plots.edges(
            ax,
            line_grid,
            _posterior.map_predictive(line_rows(line_grid)).interval(0.95),
            plug_in_look,
        )
        plots.points(ax, _X[:, 1], _y)
        ax.set_ylim(-4, 9)

    def _variance(ax):
        """The predictive variance, split into its two parts."""
        noise, doubt = style.PRIOR | {"label": "noise"}, style.EXACT | {"label": "doubt about w"}
        ax.fill_between(line_grid, 0, _parts.noise_variance, **style.fill(noise, 0.5))
        ax.fill_between(line_grid, _parts.noise_variance, _parts.variance, **style.fill(doubt))
        ax.set(xlabel="x", ylabel="predictive variance", ylim=(0, 3))

    _near, _far = (_parts.parameter_variance / _parts.variance)[np.isin(line_grid, [0, 6])]
    _caption = (
        f"95% intervals. Doubt about w is {_near:.0%} of the variance at x = 0, and {_far:.0%} at "
        "x = 6."
    )
    show(figure(_bands, _variance, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## How often does each interval hold?

    Make 4,000 worlds. In each, draw a true line from the prior, measure eight points, and fit.
    Then measure a new $y$ at every $x$, and count the worlds in which each interval holds it. An
    honest 95% interval holds in 95% of them.
    """)


@app.cell(hide_code=True)
def _(line_data, line_grid, line_rows, line_noise, line_prior, line_prior_sd):
    _rng, (_X, _) = np.random.default_rng(1), line_data(8)
    _true = _rng.normal(0, line_prior_sd, (4000, 2))
    _fits = np.array(
        [line_prior.update(_X, _y).mean for _y in _rng.normal(_true @ _X.T, line_noise)]
    )
    world_misses = np.abs(
        _rng.normal(_true @ line_rows(line_grid).T, line_noise) - _fits @ line_rows(line_grid).T
    )
    # An interval's width depends on the inputs alone, so one fit gives it for every world.
    after_eight = line_prior.update(*line_data(8))
    return after_eight, world_misses


@app.cell(hide_code=True)
def _():
    level_slider = slider("Promised coverage, %", [50, 68, 80, 90, 95, 99], value=95)
    level_slider
    return (level_slider,)


@app.cell(hide_code=True)
def _(after_eight, line_grid, level_slider, line_rows, world_misses, plug_in_look):
    def _coverage(predictive):
        low, high = predictive(line_rows(line_grid)).interval(level_slider.value / 100)
        return 100 * np.mean(world_misses < (high - low) / 2, axis=0)

    _full, _plugged = _coverage(after_eight.predictive), _coverage(after_eight.map_predictive)

    def _along(ax):
        ax.axvspan(-1, 1, **style.fill(style.DATA | {"label": "where the data are"}, 0.15))
        ax.axhline(level_slider.value, color=style.INK, linewidth=1.0, label="promised")
        ax.plot(line_grid, _full, **style.EXACT | {"label": "exact predictive"})
        ax.plot(line_grid, _plugged, **plug_in_look)
        ax.set(xlabel="x", ylabel="coverage, %", ylim=(0, 102))

    _at = np.isin(line_grid, [0, 2, 6])
    show(
        figure(
            _along,
            caption=f"The share of worlds in which the {level_slider.value}% interval holds.",
        ),
        table(
            ["coverage, %", "x = 0", "x = 2", "x = 6"],
            [["exact predictive", *_full[_at]], ["plug-in", *_plugged[_at]]],
            ".0f",
        ),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    This average is over lines drawn from the prior. For one fixed line, or a wrong model, the
    promise need not hold.

    ## The predictive, by sampling

    The formula can be skipped. Take each draw of $w$ from NUTS, work out $w^\top x_*$, and add
    noise.
    """)


@app.cell(hide_code=True)
def _(line_data, line_noise, line_prior_sd):
    _model = models.known_noise_regression(
        *line_data(8), noise_sd=line_noise, prior_sd=line_prior_sd
    )
    line_draws = Sampler().draw(_model, seed=1).points["w"]
    return (line_draws,)


@app.cell(hide_code=True)
def _():
    input_slider = slider("New input x", [0, 1, 2, 3, 4, 6], value=3)
    input_slider
    return (input_slider,)


@app.cell(hide_code=True)
def _(line_draws, after_eight, line_rows, line_noise, plug_in_look, input_slider):
    _new = line_rows([input_slider.value])
    _y = np.random.default_rng(1).normal(line_draws @ _new[0], line_noise)

    def _both(ax):
        plots.density(ax, after_eight.predictive(_new))
        plots.histogram(ax, _y, "new y")
        plots.density(ax, after_eight.map_predictive(_new), plug_in_look)
        ax.set_xlim(-2, 10)

    _sd = after_eight.predictive_parts(_new).sd[0]
    _caption = (
        f"The sd is {_sd:.2f} exactly, {_y.std():.2f} by sampling, and {line_noise:.2f} by plug-in."
    )
    show(figure(_both, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    You will take $m$ new measurements at one input, whose row is `x`, and report their average.
    What is its predictive distribution? This attempt divides the variance by $m$, as one does for
    an average.
    """)


@app.function
def average_predictive(x, mu, Sigma, beta, m):
    variance = (1 / beta + x @ Sigma @ x) / m
    return stats.norm(x @ mu, np.sqrt(variance))


@app.cell(hide_code=True)
def _():
    exercises.AVERAGE.mark(average_predictive)


@app.cell(hide_code=True)
def _():
    exercises.AVERAGE.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Completing the square](?file=3_square.py) · Next: [Does NUTS agree?](?file=5_nuts.py)
    """)


if __name__ == "__main__":
    app.run()
