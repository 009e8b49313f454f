"""Methods written in R.

`method` is what the user makes, `session` talks to R, and `result` holds what R returned. The R
adapter reads that, with `selections` for vectors and `models` for fitted models.
"""
