"""Gaussian process regression: kernels, the posterior, and tuning by the evidence."""
