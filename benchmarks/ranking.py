"""Every subset of 15 terms on 10,000 rows, against a loop over statsmodels' OLS."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from timing import once, seconds, versus

import conjugacy

ROWS, TERMS = 10_000, 15
SAMPLED = 1_024  # of the 32,768 subsets, from which the loop's time is scaled up


def main():
    rng = np.random.default_rng(1)
    X = rng.standard_normal((ROWS, TERMS)) + 0.5 * rng.standard_normal((ROWS, 1))
    y = X[:, :8] @ rng.normal(0, 0.05, 8) + rng.standard_normal(ROWS)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    design = np.asfortranarray(sm.add_constant(X))
    chosen = rng.random((SAMPLED, TERMS + 1)) < 0.5
    chosen[:, 0] = True

    def loop():
        for columns in chosen:
            r2 = sm.OLS(y, design[:, columns]).fit().rsquared
            spare = ROWS - columns.sum()
            _ = (spare * np.log1p(ROWS) - (ROWS - 1) * np.log1p(ROWS * (1 - r2))) / 2

    # Ours starts from the frame and the formula, and ends with 32,768 named models, the averaged
    # coefficients and the leave-one-out scores of the best ten.
    ours = seconds(lambda: conjugacy.rank(frame, "y ~ .", subsets=True).coefficients, repeats=5)
    theirs = once(loop) * 2**TERMS / SAMPLED
    peer = f"statsmodels' OLS in a loop (from 1/{2**TERMS // SAMPLED} of the subsets)"
    versus(f"all subsets of {TERMS} terms, {ROWS:,} rows", ours, peer, theirs, 200)


if __name__ == "__main__":
    main()
