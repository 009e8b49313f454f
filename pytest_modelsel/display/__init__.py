"""A record as a table, in text or in HTML. Nothing here needs an extra."""
