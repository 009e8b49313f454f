"""The check that the `report` extra is installed."""

from importlib import import_module

from pytest_modelsel.errors import InputError

_PACKAGES = {"jinja2": "jinja2", "matplotlib": "matplotlib", "skmisc": "scikit-misc"}


def require() -> None:
    """Refuse to go on unless the packages behind the page and the plots can be imported."""
    for module, package in _PACKAGES.items():
        try:
            import_module(module)
        except ImportError as error:
            raise InputError(
                f"The HTML report and ms.plots need {package}, which cannot be imported: {error}.",
                "Install the report extra, pytest-modelsel[report], from where you got the "
                "package:\n"
                '    pip install ".[report]"                          # in a checkout\n'
                '    pip install "pytest-modelsel[report] @ git+URL"  # from a repository\n'
                f"or only its packages: pip install {' '.join(_PACKAGES.values())}",
            ) from None
