"""Bounds that hold at every number of replications, and when they settle a question."""
