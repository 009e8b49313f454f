# In-process pytester runs unload what they import, and compiled modules cannot be loaded twice.
import pytest_modelsel.methods
import pytest_modelsel.plugin.marked  # noqa: F401

pytest_plugins = ["pytester"]
