"""Not fitting twice: fits kept in memory, and replications kept on disk."""
