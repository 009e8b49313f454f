"""Running a method over replications, and judging claims about it."""
