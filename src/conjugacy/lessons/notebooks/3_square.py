# Version 2 of this lesson. `conjugacy teach` reads this line.
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="3. Completing the square")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    from conjugacy import Sampler, models
    from conjugacy.analytic import KnownNoiseRegression, PolynomialBasis
    from conjugacy.lessons import exercises, plots
    from conjugacy.lessons.controls import slider
    from conjugacy.lessons.views import figure, guess, show, table
    from conjugacy.reports import style


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 3. Completing the square

    We fit a line, $y = w_0 + w_1 x$ plus noise, and want the whole posterior of its two weights.
    Each point of **weight space** is one line. The prior is a round normal hill there, centred on
    zero.
    """)


@app.cell(hide_code=True)
def _():
    guess(
        "One data point arrives. What does the posterior look like in weight space?",
        {
            "A smaller round hill": "One point is one constraint, so it narrows one direction "
            "only.",
            "A long thin ridge": "Many lines pass near one point. A higher intercept can be made "
            "up "
            "for by the slope, and those pairs form the ridge.",
            "A sharp peak": "It takes two points to fix a line, even without noise.",
        },
        right="A long thin ridge",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## One point at a time

    With no points, you see the prior. Add one, then another. Each posterior is the prior for the
    next point.
    """)


@app.cell(hide_code=True)
def _():
    _rng = np.random.default_rng(7)
    line_noise, line_prior_sd, true_line = 0.2, 0.7, [-0.3, 0.5]
    line_x = np.append([0.8, -0.7], _rng.uniform(-1, 1, 28))
    line_X = PolynomialBasis(1)(line_x)
    line_y = _rng.normal(line_X @ true_line, line_noise)

    after_points = [
        KnownNoiseRegression(noise_sd=line_noise, prior_sd=line_prior_sd, prior_mean=[0, 0])
    ]
    for _i in range(len(line_y)):
        after_points.append(after_points[-1].update(line_X[[_i]], line_y[[_i]]))
    return line_X, line_noise, after_points, line_prior_sd, true_line, line_x, line_y


@app.cell(hide_code=True)
def _():
    seen_slider = slider("Points", [0, 1, 2, 3, 4, 6, 10, 20, 30], value=0)
    seen_slider
    return (seen_slider,)


@app.cell(hide_code=True)
def _(after_points, seen_slider, true_line, line_x, line_y):
    _n = seen_slider.value
    _lines = after_points[_n].draw(20, seed=1)

    def _weights(ax):
        """The posterior in weight space."""
        plots.rings(ax, after_points[_n].coefficients, style.EXACT | {"linewidth": 1.2})
        ax.plot(*_lines.T, **style.DATA | {"color": style.BLUE, "label": None})
        plots.mark(ax, true_line, style.TRUTH)
        ax.set(xlim=(-2.9, 2.9), ylim=(-2.2, 2.2), aspect="equal")

    def _data(ax):
        """Twenty lines drawn from the posterior, and the points so far."""
        ends = PolynomialBasis(1)([-1, 1])
        ax.plot([-1, 1], ends @ _lines.T, color=style.BLUE, alpha=0.4, linewidth=0.9)
        ax.plot([-1, 1], ends @ true_line, **style.TRUTH | {"linewidth": 1.6})
        plots.points(ax, line_x[:_n], line_y[:_n])
        ax.set(xlim=(-1, 1), ylim=(-1.6, 1.6))

    _caption = "The rings hold 50%, 90% and 99% of the posterior. Each blue dot is one blue line."
    show(figure(_weights, _data, caption=_caption))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The derivation

    The rings are always ellipses, because the posterior is always normal. Here is why. The noise
    has precision $\beta$, each weight's prior has precision $\lambda$, and each row of $X$ is
    $(1, x)$ for one point.

    **Step 1. Multiply.** Likelihood times prior is proportional to $e^{-E/2}$, where

    $$E(w) = \beta \|y - Xw\|^2 + \lambda w^\top w.$$

    **Step 2. Expand,** and collect the powers of $w$:

    $$E(w) = w^\top A w - 2 b^\top w + c,$$

    $$A = \beta X^\top X + \lambda I, \qquad b = \beta X^\top y, \qquad c = \beta y^\top y.$$

    **Step 3. Complete the square.** Put $\mu = A^{-1} b$. Since $A$ is symmetric,

    $$E(w) = (w - \mu)^\top A (w - \mu) + (c - \mu^\top A \mu).$$

    **Step 4. Recognise it.** The last bracket has no $w$ in it, so rescaling removes it. What is
    left is the exponent of a normal with mean $\mu$ and covariance $\Sigma = A^{-1}$.

    Many texts use variances in place of precisions, and make each point a *column* of $X$, with
    $y$ a row. The result is the same:

    | Precisions; points in rows | Variances; points in columns |
    |:--|:--|
    | $\beta$ and $\lambda$ | $1/\sigma_\epsilon^2$ and $1/\sigma_w^2$ |
    | $A = \beta X^\top X + \lambda I$ | $A = X X^\top / \sigma_\epsilon^2 + I / \sigma_w^2$ |
    | $\Sigma = A^{-1}$ | $\Sigma = A^{-1}$ |
    | $\mu = \beta \Sigma X^\top y$ | $\mu = \Sigma X y^\top / \sigma_\epsilon^2$ |

    ## Check each step with numbers

    Algebra that holds for every $w$ must hold for the one you pick. These two functions work out
    steps 1 to 3, one in each notation.
    """)


@app.function
def in_rows(w, X, y, beta, lam):
    A = beta * X.T @ X + lam * np.eye(2)
    b, c = beta * X.T @ y, beta * y @ y
    mu = np.linalg.solve(A, b)
    return [
        beta * (y - X @ w) @ (y - X @ w) + lam * w @ w,
        w @ A @ w - 2 * b @ w + c,
        (w - mu) @ A @ (w - mu) + (c - mu @ A @ mu),
    ]


@app.function
def in_columns(w, X, y, var_e, var_w):
    A = X @ X.T / var_e + np.eye(2) / var_w
    b, c = X @ y / var_e, y @ y / var_e
    mu = np.linalg.solve(A, b)
    return [
        (w @ X - y) @ (w @ X - y) / var_e + w @ w / var_w,
        w @ A @ w - 2 * b @ w + c,
        (w - mu) @ A @ (w - mu) + (c - mu @ A @ mu),
    ]


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Move the slope. The first three rows change together. The last tests step 4: it subtracts the
    square that `conjugacy`'s own posterior implies, and what remains must not move.
    """)


@app.cell(hide_code=True)
def _():
    slope_slider = slider("Slope w₁, with w₀ = −0.2", [-1, -0.5, 0, 0.5, 1, 1.5], value=0)
    slope_slider
    return (slope_slider,)


@app.cell(hide_code=True)
def _(line_X, line_noise, after_points, line_prior_sd, slope_slider, line_y):
    _w, _q = np.array([-0.2, slope_slider.value]), after_points[-1].coefficients
    _rows = in_rows(_w, line_X, line_y, line_noise**-2, line_prior_sd**-2)
    _columns = in_columns(_w, line_X.T, line_y, line_noise**2, line_prior_sd**2)
    _exponent = 2 * (_q.logpdf(_q.mean) - _q.logpdf(_w))
    show(
        table(
            ["step", "in rows", "in columns"],
            [
                *zip(["1. E", "2. E, expanded", "3. E, as a square"], _rows, _columns, strict=True),
                ["4. E, less the square", _rows[2] - _exponent, _columns[2] - _exponent],
            ],
            ".6f",
        )
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## And with draws

    NUTS uses only step 1. Its draws should fill our rings.
    """)


@app.cell(hide_code=True)
def _():
    nuts_slider = slider("Points", [1, 2, 3, 6, 10, 30], value=3)
    nuts_slider
    return (nuts_slider,)


@app.cell(hide_code=True)
def _(line_X, line_noise, after_points, line_prior_sd, nuts_slider, line_y):
    _n = nuts_slider.value
    _model = models.known_noise_regression(
        line_X[:_n], line_y[:_n], noise_sd=line_noise, prior_sd=line_prior_sd
    )
    _draws = Sampler().draw(_model, seed=1).points["w"]

    def _both(ax):
        plots.rings(ax, after_points[_n].coefficients)
        plots.dots(ax, _draws)

    _exact = [*after_points[_n].mean, *after_points[_n].cov[np.triu_indices(2)]]
    _found = [*_draws.mean(axis=0), *np.cov(_draws.T)[np.triu_indices(2)]]
    _names = ["μ₀", "μ₁", "Σ₀₀", "Σ₀₁", "Σ₁₁"]
    show(
        figure(_both, caption="The closed form, over some of the draws from NUTS."),
        table(["", *_names], [["exact", *_exact], ["sampled", *_found]], ".4f"),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Now some points are measured better than others: point $n$ has its own precision $\beta_n$.
    Redo the four steps, starting from

    $$E(w) = \sum_n \beta_n (y_n - w^\top x_n)^2 + \lambda w^\top w.$$

    `beta` is the vector of precisions. This attempt is half right.
    """)


@app.function
def uneven_posterior(X, y, beta, lam):
    B = np.diag(beta)
    Sigma = np.linalg.inv(X.T @ B @ X + lam * np.eye(X.shape[1]))
    mu = beta.mean() * Sigma @ X.T @ y
    return mu, Sigma


@app.cell(hide_code=True)
def _():
    exercises.UNEVEN.mark(uneven_posterior)


@app.cell(hide_code=True)
def _():
    exercises.UNEVEN.help()


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Back: [From least squares to ridge](?file=2_ridge.py) · Next:
    [Predicting](?file=4_predicting.py)
    """)


if __name__ == "__main__":
    app.run()
