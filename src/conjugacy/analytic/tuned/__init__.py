"""Empirical Bayes: linear regression whose precisions maximise the evidence."""
