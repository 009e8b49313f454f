"""Running a method, and reading what it returned.

`method` calls it, `watching` and `evidence` show what a model was fitted on, one of the `adapters`
makes a `Statement` of the result, and `reading` derives the rest by `probing`.
"""
