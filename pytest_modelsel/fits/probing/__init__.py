"""Finding the structure of a model from its predictions alone."""
