"""The twins of the regressions: linear, hierarchical, non-conjugate and Gaussian process."""
