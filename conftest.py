# In-process pytester runs unload what they import, and these cannot be loaded twice.
import numpy  # noqa: F401
import pandas  # noqa: F401

pytest_plugins = ["pytester"]
