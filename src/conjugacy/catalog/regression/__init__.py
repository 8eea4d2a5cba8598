"""The catalog's regressions: each joins a `Regression` to its twin."""
