# Version 1 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="10. A Gibbs sampler")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    import conjugacy
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style
    from conjugacy.reports.blocks import Badge, Text


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 10. A Gibbs sampler

    Eight schools each tested a coaching programme (Rubin, 1981). School $j$ measured an effect
    $y_j$, with a known standard error $\sigma_j$. The true effects $\theta_j$ are drawn from one
    population, whose mean $\mu$ and variance $\tau^2$ are unknown:

    $$y_j \sim N(\theta_j, \sigma_j^2), \qquad \theta_j \sim N(\mu, \tau^2),$$

    $$\mu \sim N(m, s^2), \qquad \tau^2 \sim \text{InvGamma}(a, b).$$

    We take $m = 0$, $s = 10$, $a = 3$ and $b = 80$. The ten unknowns have no joint posterior with a
    name. But each has a named full conditional, and a **Gibbs sampler** draws from those in turn.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "Four chains of your Gibbs sampler overlap, with an R-hat of 1.00 and thousands of "
        "effective draws. What does that show?",
        {
            "The draws are from the posterior": "Those figures never look at the model, so they "
            "cannot know what its posterior is.",
            "The conditionals are right": "A sampler with a wrong conditional usually settles down "
            "just as well, on another distribution.",
            "The chains agree with each other": "And nothing more. All four share your mistakes.",
        },
        right="The chains agree with each other",
    )


@app.cell(hide_code=True)
def _():
    school_y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    school_sd = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])

    def _measured(ax):
        ax.errorbar(range(1, 9), school_y, school_sd, fmt="none", color=style.GREY)
        plots.points(ax, range(1, 9), school_y)
        ax.set(xlabel="school", ylabel="measured effect", xticks=range(1, 9))

    show(figure(_measured, caption="Each school's measured effect, with its standard error."))
    return school_sd, school_y


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The conditionals

    Read them off as in lesson 9. For a normal, each factor adds to the precision $P$ and to the
    precision times the mean, $h$. The conditional is $N(h / P, 1 / P)$.

    $$\theta_j: \; P = \frac{1}{\tau^2} + \frac{1}{\sigma_j^2}, \qquad
    h = \frac{\mu}{\tau^2} + \frac{y_j}{\sigma_j^2}$$

    $$\mu: \; P = \frac{1}{s^2} + \frac{8}{\tau^2}, \qquad
    h = \frac{m}{s^2} + \frac{\sum_j \theta_j}{\tau^2}$$

    And $\tau^2$ is inverse gamma, with shape $a + 8/2$ and scale
    $b + \frac{1}{2} \sum_j (\theta_j - \mu)^2$.

    ## Step by step

    One **sweep** draws $\mu$, then the $\theta$'s, then $\tau^2$. Each draw moves some variables
    and holds the rest, so the path is a staircase. This chain starts far away, at $\mu = -20$.
    """)


@app.cell(hide_code=True)
def _(school_sd, school_y):
    def run_gibbs(sweeps, chains=4, b=80.0, added=4.0, collapse=False, start=0.0):
        """Draws of μ, θ₁ and τ², each shaped (chain, sweep). `added` goes on τ²'s shape."""
        rng, kept = np.random.default_rng(1), np.empty((sweeps, 3, chains))
        theta, t2, noise = (
            np.full((8, chains), start),
            np.full(chains, b / 2),
            school_sd[:, None] ** 2,
        )
        y, normals = school_y[:, None], rng.normal(size=(sweeps, 9, chains))
        gammas = rng.gamma(3 + added, size=(sweeps, chains))
        for row, z, gamma in zip(kept, normals, gammas, strict=True):
            if collapse:
                P, h = 1 / 100 + (1 / (noise + t2)).sum(0), (y / (noise + t2)).sum(0)
            else:
                P, h = 1 / 100 + 8 / t2, theta.sum(0) / t2
            mu = h / P + z[0] / np.sqrt(P)
            P, h = 1 / t2 + 1 / noise, mu / t2 + y / noise
            theta = h / P + z[1:] / np.sqrt(P)
            t2 = (b + ((theta - mu) ** 2).sum(0) / 2) / gamma
            row[:] = mu, theta[0], t2
        return kept.transpose(1, 2, 0)

    def schools_model(centred):
        """NUTS does better on the same model with θ written as μ + τz."""
        import pymc as pm

        with pm.Model() as model:
            mu, t2 = pm.Normal("mu", 0, 10), pm.InverseGamma("t2", 3, 80)
            if centred:
                theta = pm.Normal("theta", mu, t2**0.5, shape=8)
            else:
                theta = pm.Deterministic("theta", mu + t2**0.5 * pm.Normal("z", shape=8))
            pm.Normal("y", theta, school_sd, observed=school_y)
        return model

    nuts_draws = conjugacy.Sampler(draws=2500).draw(schools_model(centred=False), seed=1).points
    one_chain = run_gibbs(5000, chains=1, start=-20.0)[:2, 0]
    gibbs_look = {"color": style.INK, "linewidth": 1.1, "label": "Gibbs"}
    nuts_look = style.SAMPLED | {"label": "NUTS, sampled"}
    return gibbs_look, nuts_draws, nuts_look, one_chain, run_gibbs, schools_model


@app.cell(hide_code=True)
def _():
    sweeps_slider = slider("Sweeps", [1, 2, 3, 5, 10, 30, 100, 1000, 5000], value=5)
    sweeps_slider
    return (sweeps_slider,)


@app.cell(hide_code=True)
def _(gibbs_look, nuts_draws, nuts_look, one_chain, sweeps_slider):
    _mu, _theta = one_chain[:, : sweeps_slider.value]

    def _staircase(ax):
        """The chain's path in two of its ten variables, over draws from NUTS."""
        plots.dots(ax, np.column_stack([nuts_draws["mu"], nuts_draws["theta"][:, 0]]), nuts_look)
        path = np.append(-20, _mu[:100]), np.append(-20, _theta[:100])
        ax.plot(*path, drawstyle="steps-post", **gibbs_look | {"linewidth": 0.8})
        ax.plot(path[0][-1], path[1][-1], "o", color=style.INK)
        ax.set(
            xlabel="population mean μ", ylabel="first school's θ₁", xlim=(-26, 26), ylim=(-30, 40)
        )

    def _so_far(ax):
        """The chain's values of μ so far, over those of NUTS."""
        plots.histogram(ax, nuts_draws["mu"], "population mean μ", (-26, 26), 26, nuts_look)
        plots.outline(ax, _mu, (-26, 26), 26, gibbs_look)

    _caption = (
        f"The mean of μ is {_mu.mean():.1f} so far, and {nuts_draws['mu'].mean():.1f} by NUTS. "
        "The path shows the first 100 sweeps at most."
    )
    show(figure(_staircase, _so_far, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## A healthy trace proves nothing

    The eight $\theta$'s should add $8/2 = 4$ to the shape of $\tau^2$. Forget the half, or miscount
    by one, and look for any sign of it in the traces, the R-hat or the ESS. **R-hat** compares the
    spread between chains with that within them, and should be under 1.01.

    The last column is from `conjugacy.check`, which holds the conditional against the model's
    density. It needs no draws at all.
    """)


@app.cell(hide_code=True)
def _(run_gibbs, schools_model):
    import arviz as _az

    def chain_health(draws):
        """The R-hat and the ESS of draws shaped (chain, sweep)."""
        return float(_az.rhat(draws)), int(_az.ess(draws))

    def _checked(added):
        def t2_given(theta, mu):
            return stats.invgamma(3 + added, scale=80 + np.sum((theta - mu) ** 2) / 2)

        claim = conjugacy.Gibbs({"t2": t2_given})
        return conjugacy.check(schools_model(centred=True), claim, sample=False, seed=1)

    planted_runs = {
        _added: (run_gibbs(2500, added=_added)[2] ** 0.5, _checked(_added))
        for _added in (3.5, 4, 4.5, 6, 8)
    }
    return chain_health, planted_runs


@app.cell(hide_code=True)
def _():
    shape_slider = slider("Added to the shape", [3.5, 4, 4.5, 6, 8], value=8)
    shape_slider
    return (shape_slider,)


@app.cell(hide_code=True)
def _(chain_health, gibbs_look, nuts_draws, nuts_look, planted_runs, shape_slider):
    _tau, _result = planted_runs[shape_slider.value]
    _rhat, _ess = chain_health(_tau)
    _wrong = {"color": style.WRONG["color"], "label": "Gibbs, wrong"}
    _look = gibbs_look | (_wrong if _result.verdict == "fail" else {})

    def _traces(ax):
        """The start of four chains of τ."""
        ax.plot(_tau[:, :250].T, **_look | {"linewidth": 0.5}, alpha=0.5)
        ax.set(xlabel="sweep", ylabel="population sd τ")

    def _against(ax):
        """Their values, over those of NUTS."""
        plots.histogram(ax, nuts_draws["t2"] ** 0.5, "population sd τ", (0, 14), 35, nuts_look)
        plots.outline(ax, _tau, (0, 14), 35, _look)

    _caption = (
        f"The mean of τ is {_tau.mean():.2f} by Gibbs, "
        f"and {np.mean(nuts_draws['t2'] ** 0.5):.2f} by NUTS."
    )
    show(
        figure(_traces, _against, caption=_caption),
        table(["R-hat", "ESS", "check"], [[_rhat, _ess, Badge(_result.verdict)]]),
        Text(_result.summary),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Collapsing

    A right sampler can still be slow. When $\tau$ is small, the $\theta$'s huddle around $\mu$, and
    $\mu$ cannot leave the $\theta$'s. Each holds the other back.

    The cure is to integrate the $\theta$'s out of the step for $\mu$, which is called
    **collapsing**. That step then looks straight at the data. Fresh $\theta$'s must be drawn next,
    before any step uses them. Lower $b$ to make $\tau$ small.
    """)


@app.cell(hide_code=True)
def _(run_gibbs):
    paired_runs = {
        _b: [run_gibbs(1000, chains=2, b=_b, collapse=_each)[0] for _each in (False, True)]
        for _b in (0.5, 2, 8, 20, 80)
    }
    return (paired_runs,)


@app.cell(hide_code=True)
def _():
    scale_slider = slider("Prior scale b", [0.5, 2, 8, 20, 80], value=2)
    scale_slider
    return (scale_slider,)


@app.cell(hide_code=True)
def _(chain_health, gibbs_look, paired_runs, scale_slider):
    _plain, _collapsed = paired_runs[scale_slider.value]

    def _trace(ax, draws, title):
        ax.plot(draws[0], **gibbs_look | {"linewidth": 0.6})
        ax.set(xlabel="sweep", ylabel="population mean μ", ylim=(-8, 22), title=title)

    def _slow(ax):
        """A trace of μ from the plain sampler."""
        _trace(ax, _plain, "plain")

    def _quick(ax):
        """A trace of μ from the collapsed sampler."""
        _trace(ax, _collapsed, "collapsed")

    _caption = (
        f"Two chains of 1,000 sweeps give an ESS of {chain_health(_plain)[1]:,} when plain, and "
        f"{chain_health(_collapsed)[1]:,} when collapsed."
    )
    show(figure(_slow, _quick, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Write the collapsed step: draw $\mu$ given $\tau^2$ and the data, with the $\theta$'s integrated
    out. `t2` is $\tau^2$, `sd` holds the $\sigma_j$, and `rng` is a NumPy generator.

    A sampler's code usually returns a draw, not a distribution, so there is no density to compare.
    Such code is a `conjugacy.Step`. It is called some thousands of times, and its draws are held
    against the model's own conditional:

    ```python
    step = conjugacy.Step(lambda rng, t2: draw_mu(rng, t2, y, sd, m, s))
    claim = conjugacy.Gibbs({"mu": step}, collapsed=["theta"])
    ```

    This attempt gives the schools the wrong weights.
    """)


@app.function
def draw_mu(rng, t2, y, sd, m, s):
    weights = 1 / sd**2 + 1 / t2
    precision = 1 / s**2 + weights.sum()
    mean = (m / s**2 + weights @ y) / precision
    return rng.normal(mean, 1 / np.sqrt(precision))


@app.cell(hide_code=True)
def _():
    exercises.STEP.mark(draw_mu)


@app.cell(hide_code=True)
def _():
    exercises.STEP.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [Reading a posterior off a model](?file=9_factors.py) · Next:
    [Mean field](?file=11_mean_field.py)
    """)


if __name__ == "__main__":
    app.run()
