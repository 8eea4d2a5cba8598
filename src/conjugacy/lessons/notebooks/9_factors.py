# Version 1 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="9. Reading a posterior off a model")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    import conjugacy
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider, switches
    from conjugacy.lessons.views import derived, figure, guess, show, table
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 9. Reading a posterior off a model

    A model's density is a product with one **factor** for each variable. So its logarithm is a sum,
    and a derivation can take the factors one at a time.

    Calls reach a help desk at an unknown rate $r$ an hour. Its prior is gamma, with shape $a = 2$
    and rate $b = 1.5$. We have counted the calls in three separate hours. We have also timed two
    waits for a call, which are exponential with rate $r$.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "The counts alone give a gamma posterior. What do the counts and the waits give together?",
        {
            "A gamma": "Both factors are a power of r times an exponential in r, and so is their "
            "product.",
            "A mixture of two gammas": "A mixture adds densities. Independent data multiply them.",
            "Nothing with a name": "What matters is each factor's form as a function of r, and not "
            "the name of the data's distribution.",
        },
        right="A gamma",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Each factor adds a term

    Write each factor's logarithm as a function of $r$, and drop whatever has no $r$ in it.

    | Factor | Its logarithm |
    |:--|:--|
    | the prior | $(a - 1) \log r - b r$ |
    | each count $c$ | $c \log r - r$ |
    | each wait $t$ | $\log r - t r$ |

    Only two functions of $r$ appear: $\log r$ and $r$. The sum has the same two, so it is a gamma's
    log density. Its shape is one more than the total in front of $\log r$, and its rate is the
    total in front of $-r$.
    """)


@app.cell(hide_code=True)
def _():
    desk_calls, desk_waits, desk_backlog = np.array([4, 1, 3]), np.array([0.9, 0.35]), 6.5
    rate_grid = np.linspace(0.05, 6, 200)
    # What each factor puts in front of log r, of −r and of −1/r.
    desk_terms = {
        "prior": np.array([2 - 1, 1.5, 0]),
        "calls": np.array([desk_calls.sum(), len(desk_calls), 0.0]),
        "waits": np.array([len(desk_waits), desk_waits.sum(), 0]),
        "backlog": np.array([-1, 0, desk_backlog]),
    }

    def log_factors(names):
        """The sum of these factors' logarithms on the grid, with its peak at 0."""
        total = sum(desk_terms[name] for name in names)
        height = total @ [np.log(rate_grid), -rate_grid, -1 / rate_grid]
        return height - height.max()

    def draw_factors(ax, names):
        dashes = {"prior": "--", "calls": ":", "waits": "-.", "backlog": "-"}
        for name in names:
            colour = style.GREY if name in ("prior", "backlog") else style.INK
            ax.plot(rate_grid, log_factors([name]), dashes[name], color=colour, label=name)
        ax.plot(rate_grid, log_factors(names), **style.EXACT | {"label": "their exact sum"})
        ax.set(xlabel="rate r", ylabel="log density, less its peak", ylim=(-8, 0.5))

    return desk_backlog, desk_calls, desk_terms, desk_waits, draw_factors


@app.cell(hide_code=True)
def _(draw_factors):
    def _three(ax):
        draw_factors(ax, ["prior", "calls", "waits"])

    _caption = (
        "The counts are 4, 1 and 3, and the waits 0.9 and 0.35. So the shape is 2 + 8 + 2, and the "
        "rate is 1.5 + 3 + 1.25."
    )
    show(figure(_three, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Switch factors on and off

    Here is a fourth factor. The backlog of work at closing time is exponential with *mean* $r$, so
    a backlog of $v$ adds $-\log r - v / r$. The function below builds the model with any of them.
    """)


@app.function
def desk_model(calls=None, waits=None, backlog=None):
    import pymc as pm

    with pm.Model() as model:
        r = pm.Gamma("r", pm.Data("a", 2.0), pm.Data("b", 1.5))
        if calls is not None:
            pm.Poisson("calls", r, observed=calls)
        if waits is not None:
            pm.Exponential("waits", r, observed=waits)
        if backlog is not None:
            pm.Exponential("backlog", 1 / r, observed=backlog)
    return model


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Choose some factors, and name the family from the table. Then see what `conjugacy.derive(model)`
    says. It is not given our table: it finds the terms in the model's own density.
    """)


@app.cell(hide_code=True)
def _(desk_backlog, desk_calls, desk_waits):
    from itertools import combinations as _combinations

    _data = {"calls": desk_calls, "waits": desk_waits, "backlog": desk_backlog}
    desk_answers = {
        _on: derived(conjugacy.derive(desk_model(**{_name: _data[_name] for _name in _on})))
        for _count in range(4)
        for _on in _combinations(_data, _count)
    }
    return (desk_answers,)


@app.cell(hide_code=True)
def _():
    factor_switches = switches(value={"calls": True, "waits": False, "backlog": False})
    factor_switches
    return (factor_switches,)


@app.cell(hide_code=True)
def _(desk_answers, desk_terms, draw_factors, factor_switches):
    _on = tuple(_name for _name, _ticked in factor_switches.value.items() if _ticked)
    _rows = [[_name, *desk_terms[_name]] for _name in ("prior", *_on)]

    def _chosen(ax):
        draw_factors(ax, ["prior", *_on])

    show(
        table(
            ["in front of", "log r", "−r", "−1/r"],
            [*_rows, ["total", *sum(desk_terms[_name] for _name in ("prior", *_on))]],
            "g",
        ),
        figure(_chosen, caption="Each factor that is switched on, and their sum."),
        reveal=("Which family is it? See what derive says", [desk_answers[_on]]),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The backlog brings a third function, $1/r$, so the posterior is no longer a gamma. It happens
    that the family with $\log r$, $r$ and $1/r$ has a name too: the **generalised inverse
    Gaussian**. A family is just a list of functions, and conjugacy means that every factor keeps
    to the list.

    ## One changed prior

    Go back to the counts and the waits, and make the prior log-normal: $\log r$ is normal, with
    mean 0 and sd $s$. That puts $(\log r)^2$ in the sum. No standard family has that together with
    $r$, and `derive` names the factor that is in the way.
    """)


@app.cell(hide_code=True)
def _(desk_calls, desk_waits):
    def lognormal_desk(s):
        import pymc as pm

        with pm.Model() as model:
            r = pm.LogNormal("r", 0, pm.Data("s", float(s)))
            pm.Poisson("calls", r, observed=desk_calls)
            pm.Exponential("waits", r, observed=desk_waits)
        return model

    show(derived(conjugacy.derive(lognormal_desk(1))))
    return (lognormal_desk,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    One variable can still be integrated numerically, which is how `derive` gets the blue curve
    below. The gamma with the same mean and sd looks close. But the difference of the two log
    densities would be flat if it were right.
    """)


@app.cell(hide_code=True)
def _():
    width_slider = slider("Prior sd of log r", [0.25, 0.5, 1, 2, 4], value=0.5)
    width_slider
    return (width_slider,)


@app.cell(hide_code=True)
def _(lognormal_desk, width_slider):
    _model = lognormal_desk(width_slider.value)
    _exact = conjugacy.derive(_model).marginal("r")
    _scale = _exact.var() / _exact.mean()
    _gamma = stats.gamma(_exact.mean() / _scale, scale=_scale)
    _draws = conjugacy.Sampler().draw(_model, seed=1).values["r"]
    _r = np.linspace(*_gamma.interval(0.998), 80)
    _log_exact = _exact.logpdf(_r)
    _nearest = style.APPROXIMATE | {"label": "nearest gamma", "linestyle": "-."}

    def _both(ax):
        """The posterior and the nearest gamma, over draws from NUTS."""
        ax.plot(_r, np.exp(_log_exact), **style.EXACT)
        ax.plot(_r, _gamma.pdf(_r), **_nearest)
        plots.histogram(ax, _draws, "rate r")

    def _difference(ax):
        """The gamma's log density less the posterior's."""
        ax.axhline(0, **style.EXACT)
        ax.plot(_r, _gamma.logpdf(_r) - _log_exact, **_nearest)
        ax.set(xlabel="rate r", ylabel="log gamma − log posterior", ylim=(-0.5, 0.5))

    _caption = (
        f"The mean is {_exact.mean():.3f} by integration, and {_draws.mean():.3f} by NUTS. A wider "
        "prior gives its (log r)² less weight, and the gamma comes nearer."
    )
    show(figure(_both, _difference, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    With several unknowns, the same method gives a **full conditional**: the distribution of one
    variable given all the others. Treat the others as known, and collect every factor in which the
    variable appears. Take the regression of lesson 6:

    $$\sigma^2 \sim \text{InvGamma}(a, b), \qquad w \sim N(0, \sigma^2 I / \lambda), \qquad
    y \sim N(Xw, \sigma^2 I).$$

    Find the distribution of $\sigma^2$ given $w$ and $y$. An inverse gamma's log density is
    $-(a + 1) \log \sigma^2 - b / \sigma^2$. This attempt misses a factor.
    """)


@app.function
def noise_given_weights(X, y, w, lam, a, b):
    residuals = y - X @ w
    shape = a + len(y) / 2
    scale = b + residuals @ residuals / 2
    return stats.invgamma(shape, scale=scale)


@app.cell(hide_code=True)
def _():
    exercises.FACTORS.mark(noise_given_weights)


@app.cell(hide_code=True)
def _():
    exercises.FACTORS.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Find the bug](?file=8_bugs.py) · Next: [A Gibbs sampler](?file=10_gibbs.py)
    """)


if __name__ == "__main__":
    app.run()
