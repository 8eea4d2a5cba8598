"""Factors among a process's inputs, which arrive as one indicator column for each level."""

import numpy as np

from conjugacy.arrays import Array


def column_groups(X: Array) -> list[range]:
    """Runs of indicator columns with one 1 in each row. Any other column is a group alone."""
    binary = ((X == 0) | (X == 1)).all(axis=0)
    groups, start = [], 0
    while start < X.shape[1]:
        stop, total = start, np.zeros(len(X))
        while stop < X.shape[1] and binary[stop] and total.max() <= 1 and total.min() < 1:
            total, stop = total + X[:, stop], stop + 1
        groups.append(range(start, stop if (total == 1).all() else start + 1))
        start = groups[-1].stop
    return groups


def typical_row(X: Array) -> Array:
    """Each input at its median, and each factor at its most common level."""
    row = np.median(X, axis=0)
    for group in column_groups(X):
        if len(group) > 1:
            row[group] = np.eye(len(group))[np.argmax(X[:, group].sum(axis=0))]
    return row
