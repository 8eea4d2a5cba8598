# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="1. A coin")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    from scipy import stats

    from conjugacy import Sampler, models
    from conjugacy.analytic import BetaBinomial
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 1. A coin

    A bent coin lands heads with an unknown chance $p$. Before flipping it you think that $p$ is
    probably near one half. Your **prior** is $\text{Beta}(5, 5)$, the dashed hump in the figure
    below.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "You flip the coin three times and get three heads. What is the chance of heads next?",
        {
            "0.50": "That was the answer before the flips. Three heads are some evidence.",
            "0.62": "It is 8/13. The flips move you part of the way from 0.5 to 1.",
            "1.00": "That is the best fit to the flips alone. It ignores what you knew of coins.",
        },
        right="0.62",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Prior × likelihood

    The **likelihood** says how probable the flips would be, for each $p$. Multiply it by the
    prior, point by point, and rescale to an area of 1. That is the **posterior**.

    $$\text{posterior} \propto \text{prior} \times \text{likelihood}$$

    Add flips, and watch the posterior leave the prior for the likelihood.
    """)


@app.cell(hide_code=True)
def _():
    coin_flips = np.append([1, 1, 1], np.random.default_rng(4).random(197) < 0.75)
    coin_prior = BetaBinomial(a=5, b=5)
    p_grid = np.linspace(0, 1, 401)
    return p_grid, coin_flips, coin_prior


@app.cell(hide_code=True)
def _():
    flips_slider = slider("Flips", [0, 1, 2, 3, 5, 10, 20, 50, 100, 200], value=3)
    flips_slider
    return (flips_slider,)


@app.cell(hide_code=True)
def _(flips_slider, p_grid, coin_flips, coin_prior):
    _heads = int(coin_flips[: flips_slider.value].sum())
    _posterior = coin_prior.update(_heads, flips_slider.value).distribution()
    _likelihood = stats.binom.pmf(_heads, flips_slider.value, p_grid)
    _likelihood /= np.trapezoid(_likelihood, p_grid)
    _product = coin_prior.distribution().pdf(p_grid) * _likelihood
    _top = 1.05 * max(_likelihood.max(), _posterior.pdf(p_grid).max())

    def _factors(ax):
        """The prior and the likelihood."""
        ax.plot(p_grid, coin_prior.distribution().pdf(p_grid), **style.PRIOR)
        ax.plot(p_grid, _likelihood, **style.MLE | {"label": "likelihood, rescaled"})
        ax.set(xlabel="chance of heads, p", ylabel="density", ylim=(0, _top))

    def _result(ax):
        """Their product, which lies on the exact posterior."""
        ax.plot(p_grid, _posterior.pdf(p_grid), **style.EXACT | {"label": "exact posterior"})
        scaled = _product / np.trapezoid(_product, p_grid)
        look = style.DATA | {"label": "their product, rescaled", "color": style.INK}
        ax.plot(p_grid[::8], scaled[::8], **look)
        ax.set(xlabel="chance of heads, p", ylabel="density", ylim=(0, _top))

    _caption = (
        f"Heads: {_heads} of {flips_slider.value}. "
        f"The chance of heads next is {_posterior.mean():.2f}."
    )
    show(figure(_factors, _result, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Why the family is closed

    The dots came from multiplying on a grid. The line needed no grid. A $\text{Beta}(a, b)$
    density is a power of $p$ times a power of $1 - p$, and so is the likelihood of $h$ heads and
    $t$ tails. Multiplying them adds the powers:

    $$p^{a-1}(1-p)^{b-1} \times p^{h}(1-p)^{t}$$

    $$= p^{a+h-1}(1-p)^{b+t-1}$$

    So the posterior is $\text{Beta}(a + h, b + t)$, and it can serve as the prior for the next
    flip. A family of priors that the data never lead out of is **conjugate** to the likelihood.

    ## The prior as imagined data

    The update treats $a$ just like heads and $b$ just like tails. The prior acts as $a + b$ flips
    that you imagine having seen. The posterior mean pools them with the $n = h + t$ real ones:

    $$\frac{a + h}{a + b + n} = s \, \frac{a}{a + b} + (1 - s) \, \frac{h}{n},
    \qquad s = \frac{a + b}{a + b + n}.$$

    Here are 16 heads in 20 real flips. How many imagined flips, half of them heads, pull the mean
    halfway back to 0.5?
    """)


@app.cell(hide_code=True)
def _():
    imagined_slider = slider("Imagined flips, a + b", [2, 4, 10, 20, 40, 80, 180], value=4)
    imagined_slider
    return (imagined_slider,)


@app.cell(hide_code=True)
def _(p_grid, imagined_slider):
    _prior = BetaBinomial(a=imagined_slider.value / 2, b=imagined_slider.value / 2)
    _posterior = _prior.update(16, 20).distribution()

    def _pull(ax):
        ax.plot(p_grid, _prior.distribution().pdf(p_grid), **style.PRIOR)
        ax.plot(p_grid, _posterior.pdf(p_grid), **style.EXACT | {"label": "exact posterior"})
        ax.axvline(16 / 20, **style.MLE | {"label": "share of heads"})
        ax.set(xlabel="chance of heads, p", ylabel="density", ylim=(0, 12.5))

    _share = imagined_slider.value / (imagined_slider.value + 20)
    _caption = (
        f"The prior's share s is {_share:.0%}. The posterior mean is {_posterior.mean():.3f}."
    )
    show(figure(_pull, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## A second opinion

    NUTS is a sampler that draws values of $p$ from a posterior. It is told the prior and the
    likelihood, and nothing about adding powers. If our formula is right, a histogram of its draws
    has the same shape. In every lesson, blue is exact, orange is sampled, and vermilion is a wrong
    claim.
    """)


@app.cell(hide_code=True)
def _():
    nuts_slider = slider("Flips", [3, 10, 20, 50, 100, 200], value=10)
    nuts_slider
    return (nuts_slider,)


@app.cell(hide_code=True)
def _(p_grid, coin_flips, coin_prior, nuts_slider):
    _n = nuts_slider.value
    _heads = coin_flips[:_n].sum()
    _posterior = coin_prior.update(_heads, _n).distribution()
    _draws = Sampler().draw(models.beta_binomial([_heads], _n, a=5, b=5), seed=1).values["p"]

    def _both(ax):
        ax.plot(p_grid, _posterior.pdf(p_grid), **style.EXACT)
        plots.histogram(ax, _draws, "chance of heads, p")

    show(
        figure(_both, caption=f"The closed form, over {_draws.size:,} draws from NUTS."),
        table(
            ["", "exact", "sampled"],
            [["mean", _posterior.mean(), _draws.mean()], ["sd", _posterior.std(), _draws.std()]],
        ),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Change the experiment. You flip until the first head, note how many flips that took, and start
    again. `waits` holds those numbers. The prior is $\text{Beta}(a, b)$. What is the posterior?

    The function below has a mistake. Mend it and run it (Shift+Enter). `conjugacy.check` then
    compares your answer with the model twice: with its density, and with draws from it. It does so
    on three problems, because a wrong formula can be right for one set of numbers.
    """)


@app.function
def waiting_posterior(a, b, waits):
    heads = len(waits)
    tails = sum(waits)
    return stats.beta(a + heads, b + tails)


@app.cell(hide_code=True)
def _():
    exercises.WAITING.mark(waiting_posterior)


@app.cell(hide_code=True)
def _():
    exercises.WAITING.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Next: [From least squares to ridge](?file=2_ridge.py)
    """)


if __name__ == "__main__":
    app.run()
