# Version 1 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="11. Mean field")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import special, stats

    import conjugacy
    from conjugacy.distributions import MultivariateNormal
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style
    from conjugacy.reports.blocks import Badge


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 11. Mean field

    Instead of sampling a posterior, we can fit a simpler distribution $q$ to it. **Mean field**
    takes a $q$ in which the unknowns are independent. We try it on $N$ normal values with an
    unknown mean $\mu$ and precision $\tau$, where the exact answer is known:

    $$\tau \sim \text{Gamma}(a, b), \qquad \mu \sim N(m, 1 / k\tau), \qquad
    y_n \sim N(\mu, 1 / \tau).$$

    The fit is $q(\mu) \, q(\tau)$. It maximises the **evidence lower bound**, or ELBO:

    $$\text{ELBO} = E_q[\log p(\mu, \tau, y) - \log q]$$

    This equals $\log p(y) - \text{KL}$, where KL is the Kullback–Leibler divergence from $q$ to the
    posterior. It is zero if they are the same, and positive otherwise.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "Your updates are right, and have converged. How does the ELBO compare with log p(y)?",
        {
            "It is equal": "That needs q to be the posterior, where μ and τ are not independent.",
            "It is below": "The gap is the KL divergence, and no number of updates closes it.",
            "It can be on either side": "A divergence is never negative. An ELBO above the "
            "evidence is a sure sign of a bug.",
        },
        right="It is below",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Coordinate ascent

    Hold one factor of $q$ still. The best choice for the other is

    $$\log q(\mu) = E_{q(\tau)}[\log p(\mu, \tau, y)] + \text{constant},$$

    and likewise for $\tau$. This is lesson 9 again, with each term *averaged* over the other
    variable. So $q(\mu)$ is normal, with mean $(km + \sum y_n) / (k + N)$ and precision
    $(k + N) \, E[\tau]$. And $q(\tau)$ is gamma: its parameters are the exercise.

    Start from a poor $q$, and update the two in turn. No update can lower the ELBO.
    """)


@app.cell(hide_code=True)
def _():
    all_values = np.append([3.1, 0.9, 2.6, 1.2], np.random.default_rng(3).normal(2, 1.2, 46))
    prior_m, prior_k, prior_a, prior_b = 0.5, 0.4, 1.2, 0.8

    def expected_rate(y, mean, variance):
        """What stands in front of −τ in log p, averaged over a μ of this mean and variance."""
        squares = prior_k * (mean - prior_m) ** 2 + np.sum((y - mean) ** 2)
        return prior_b + (squares + (prior_k + len(y)) * variance) / 2

    def exact_answer(y):
        """The posterior's m, k, a and b, and log p(y)."""
        k, a = prior_k + len(y), prior_a + len(y) / 2
        m = (prior_k * prior_m + y.sum()) / k
        b = expected_rate(y, m, 0)
        gammas = special.gammaln(a) - special.gammaln(prior_a)
        rest = np.log(prior_k / k) / 2 - len(y) / 2 * np.log(2 * np.pi)
        return m, k, a, b, gammas + prior_a * np.log(prior_b) - a * np.log(b) + rest

    def lower_bound(y, q_mu, q_tau):
        shape, rate = q_tau.args[0], 1 / q_tau.kwds["scale"]
        halves = (len(y) + 1) / 2
        constant = prior_a * np.log(prior_b) - special.gammaln(prior_a) + np.log(prior_k) / 2
        log_p = (prior_a - 1 + halves) * (special.digamma(shape) - np.log(rate)) + constant
        log_p -= expected_rate(y, q_mu.mean(), q_mu.var()) * q_tau.mean() + halves * np.log(
            2 * np.pi
        )
        return float(log_p + q_mu.entropy() + q_tau.entropy())

    def coordinate_ascent(y, updates):
        """q(μ) and q(τ) at the start, and after each update."""
        m, k, a, _, _ = exact_answer(y)
        fits = [(stats.norm(-0.8, 0.5), stats.gamma(12, scale=0.05))]
        for update in range(updates):
            q_mu, q_tau = fits[-1]
            if update % 2:
                q_mu = stats.norm(m, (k * q_tau.mean()) ** -0.5)
            else:
                q_tau = stats.gamma(a + 1 / 2, scale=1 / expected_rate(y, q_mu.mean(), q_mu.var()))
            fits.append((q_mu, q_tau))
        return fits

    first_fits = coordinate_ascent(all_values[:4], 8)
    first_bounds = [lower_bound(all_values[:4], *_fit) for _fit in first_fits]
    field_look = style.APPROXIMATE | {"label": "mean field, approximate", "linestyle": "-."}
    return (
        all_values,
        coordinate_ascent,
        exact_answer,
        field_look,
        first_bounds,
        first_fits,
        lower_bound,
        prior_a,
        prior_b,
        prior_k,
        prior_m,
    )


@app.cell(hide_code=True)
def _():
    update_slider = slider("Updates", range(9), value=0)
    update_slider
    return (update_slider,)


@app.cell(hide_code=True)
def _(all_values, exact_answer, field_look, first_bounds, first_fits, update_slider):
    _m, _k, _a, _b, _evidence = exact_answer(all_values[:4])
    _q_mu, _q_tau = first_fits[update_slider.value]
    _bound = first_bounds[update_slider.value]
    _mu, _tau = np.meshgrid(np.linspace(-2.2, 4.4, 80), np.linspace(0.004, 3.3, 110))

    def _joint(ax):
        """The exact posterior and q, in the plane of μ and τ."""
        exact = stats.gamma.pdf(_tau, _a, scale=1 / _b) * stats.norm.pdf(
            _mu, _m, (_k * _tau) ** -0.5
        )
        plots.contours(ax, _mu, _tau, exact, style.EXACT)
        plots.contours(ax, _mu, _tau, _q_mu.pdf(_mu) * _q_tau.pdf(_tau), field_look)
        ax.set(xlabel="mean μ", ylabel="precision τ")

    def _rising(ax):
        """The ELBO after each update, under the exact log evidence."""
        ax.axhline(_evidence, **style.EXACT)
        ax.plot(first_bounds, **field_look, marker="o", markersize=4)
        plots.pointer(ax, update_slider.value)
        ax.set(xlabel="updates", ylabel="ELBO, and log p(y)")
        reach = min(8 * (_evidence - _bound), 1.05 * (_evidence - first_bounds[0]))
        ax.set_ylim(_evidence - reach, _evidence + reach / 10)

    _caption = (
        f"Four values. The rings hold 50% and 90%. The ELBO is {_bound:.3f}, which is "
        f"{_evidence - _bound:.3f} below log p(y). The second plot zooms in as that gap closes."
    )
    show(figure(_joint, _rising, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What the factorisation loses

    The exact rings are wide at the bottom: if the precision is low, the mean could be far away. A
    product cannot say that. It gives $\mu$ one width for every $\tau$, so the exact Student t
    becomes a normal that is too narrow. More values pin $\tau$ down, and the loss fades.
    """)


@app.cell(hide_code=True)
def _(prior_a, prior_b, prior_k, prior_m):
    def normal_gamma(y):
        import pymc as pm

        with pm.Model() as model:
            tau = pm.Gamma("tau", prior_a, prior_b)
            mu = pm.Normal("mu", prior_m, tau=prior_k * tau)
            pm.Normal("y", mu, tau=tau, observed=pm.Data("values", y))
        return model

    return (normal_gamma,)


@app.cell(hide_code=True)
def _():
    count_slider = slider("Values", [1, 2, 4, 8, 20, 50], value=2)
    count_slider
    return (count_slider,)


@app.cell(hide_code=True)
def _(
    all_values, coordinate_ascent, count_slider, exact_answer, field_look, lower_bound, normal_gamma
):
    _y = all_values[: count_slider.value]
    _m, _k, _a, _b, _evidence = exact_answer(_y)
    _t = stats.t(2 * _a, _m, np.sqrt(_b / _a / _k))
    _q_mu, _q_tau = coordinate_ascent(_y, 24)[-1]
    _draws = conjugacy.Sampler().draw(normal_gamma(_y), seed=1).values["mu"]

    def _marginal(ax):
        window = _t.interval(0.995)
        plots.density(ax, _t, window=window)
        plots.density(ax, _q_mu, field_look, window)
        plots.histogram(ax, _draws, "mean μ", window)

    _held = np.diff(_t.cdf(_q_mu.interval(0.95))).item()
    _caption = (
        f"The 95% interval of q holds {_held:.0%} of the posterior. The KL divergence is "
        f"{_evidence - lower_bound(_y, _q_mu, _q_tau):.3f}."
    )
    show(figure(_marginal, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    More data do not always help. The intercept and slope of a line are often strongly correlated,
    however many points there are. For a normal posterior with correlation $\rho$, mean field finds
    the means exactly. But each factor gets the sd that its variable has *given the other*, which is
    $\sqrt{1 - \rho^2}$ of the true one.
    """)


@app.cell(hide_code=True)
def _():
    rho_slider = slider("Correlation ρ", [0, 0.5, 0.8, 0.9, 0.95, 0.99], value=0.9)
    rho_slider
    return (rho_slider,)


@app.cell(hide_code=True)
def _(field_look, rho_slider):
    _rho = rho_slider.value

    def _inside(ax):
        plots.rings(ax, MultivariateNormal([0, 0], [[1, _rho], [_rho, 1]]))
        plots.rings(ax, MultivariateNormal([0, 0], (1 - _rho**2) * np.eye(2)), field_look)
        ax.set(xlim=(-4.5, 4.5), ylim=(-3.3, 3.3), aspect="equal")

    show(figure(_inside, caption=f"Each sd of q is {np.sqrt(1 - _rho**2):.0%} of the true one."))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Checking an approximation

    As a claim about the posterior, $q$ fails, and should. The useful question is whether it is the
    approximation that you meant. `conjugacy.MeanField` claims that each factor is the best one
    given the others, and that the ELBO is right:

    ```python
    claim = conjugacy.MeanField({"mu": q_mu, "tau": q_tau}, elbo=elbo)
    ```
    """)


@app.cell(hide_code=True)
def _(all_values, coordinate_ascent, lower_bound, normal_gamma):
    _y = all_values[:4]
    _q = dict(zip(["mu", "tau"], coordinate_ascent(_y, 40)[-1], strict=True))
    _claims = {
        "q is the posterior": {"mu": lambda tau: _q["mu"], "tau": _q["tau"]},
        "q is the mean-field fit": conjugacy.MeanField(_q, elbo=lower_bound(_y, *_q.values())),
    }
    field_verdicts = {
        _said: conjugacy.check(normal_gamma(_y), _claim, sample=False, seed=1).verdict
        for _said, _claim in _claims.items()
    }
    show(
        table(["claim", "verdict"], [[_said, Badge(_is)] for _said, _is in field_verdicts.items()])
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Write the update for $q(\tau)$, given that $q(\mu)$ has mean `mu_mean` and variance `mu_var`. As
    a function of $\tau$, the log density is

    $$\left(a - 1 + \tfrac{N + 1}{2}\right) \log \tau - \tau B, \qquad
    B = b + \tfrac{k}{2} (\mu - m)^2 + \tfrac{1}{2} \textstyle\sum_n (y_n - \mu)^2.$$

    The marker runs your update in turn with the one for $\mu$, until they have converged. So a
    failure here always means a wrong update. This attempt puts the mean of $\mu$ in place of $\mu$.
    """)


@app.function
def update_tau(mu_mean, mu_var, y, m, k, a, b):
    from_prior = k * (mu_mean - m) ** 2
    from_data = np.sum((y - mu_mean) ** 2)
    shape = a + (len(y) + 1) / 2
    rate = b + (from_prior + from_data) / 2
    return stats.gamma(shape, scale=1 / rate)


@app.cell(hide_code=True)
def _():
    exercises.FIELD.mark(update_tau)


@app.cell(hide_code=True)
def _():
    exercises.FIELD.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [A Gibbs sampler](?file=10_gibbs.py)
    """)


if __name__ == "__main__":
    app.run()
