"""What is measured in each replication, and the claims that can be made about it."""
