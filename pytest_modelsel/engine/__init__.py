"""Running replications, in this process or on workers, and keeping their results."""
