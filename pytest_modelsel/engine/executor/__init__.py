"""Running replications through a concurrent.futures.Executor, ahead of their use."""
