"""Records as text, JSON, HTML and figures. No report computes a statistic."""
