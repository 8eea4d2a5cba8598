"""Linear regression in square-root form: one solver, and a class for each kind of prior."""
