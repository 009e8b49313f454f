"""The site: sphinx-build -W docs build/site"""

import inspect
import re
from importlib.metadata import version as installed
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.addnodes import pending_xref

import pytest_modelsel as ms

project = "pytest-modelsel"
release = installed(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
smartquotes_action = "D"  # dashes only, since quotes in docstrings are code

default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_math_renderer = "mathml"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]


def topic(value):
    """The page of the API reference for something in `ms` itself."""
    if inspect.isclass(value) and issubclass(value, BaseException):
        return "Errors"
    if isinstance(value, ms.Measure) or value in (ms.rejection, ms.top):
        return "Built-in measures"
    if value in (ms.Measure, ms.measure, ms.Claim, ms.nominal):
        return "Measures and claims"
    if value in (ms.Design, ms.Dataset, ms.Effect, ms.Family, ms.Grid, ms.worst):
        return "Designs and data"
    return "Fits and R" if value in (ms.Fit, ms.R) else "Studies and results"


def api_pages():
    """Each page's title, module and names: all that is public, and nothing else."""
    topics, modules = {}, []
    for name in ms.__all__:
        value = getattr(ms, name)
        if inspect.ismodule(value):
            modules.append((f"ms.{name}", value, value.__all__))
        else:
            topics.setdefault(topic(value), []).append(name)
    return [(title, ms, names) for title, names in sorted(topics.items())] + modules


def entry(name, value):
    """The directive for one name. Of a class's members, those with an example are for users."""
    if inspect.isfunction(value):
        return f".. autofunction:: {name}"
    if isinstance(value, ms.Measure):
        return f".. autodata:: {name}\n   :no-value:"
    if not inspect.isclass(value):
        return ""  # a constant, which its module's docstring describes
    lines = [f".. autoclass:: {name}"]
    if issubclass(value, BaseException):
        lines.append(":show-inheritance:")
    for member, function in inspect.getmembers(value, inspect.isfunction):
        if member[0] != "_" and ">>>" in (function.__doc__ or ""):
            lines += ["", f".. automethod:: {member}"]
    return "\n   ".join(lines)


def page_name(title):
    return "api/" + title.lower().replace(" ", "-")


def write_api(app):
    Path(app.srcdir, "api").mkdir(exist_ok=True)
    for title, module, names in api_pages():
        entries = {name: text for name in names if (text := entry(name, getattr(module, name)))}
        parts = [
            f"{title}\n{'=' * len(title)}",
            f".. {'currentmodule' if module is ms else 'automodule'}:: {module.__name__}",
            "\n   ".join([".. autosummary::", ":nosignatures:", "", *entries]),
            *entries.values(),
        ]
        page = Path(app.srcdir, f"{page_name(title)}.rst")
        page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def list_api_pages(app, name, source):
    """Added here, so that api.md stays plain Markdown."""
    if name == "api":
        pages = [page_name(title) for title, _, _ in api_pages()]
        source[0] += "\n".join(["", "```{toctree}", ":titlesonly:", "", *pages, "```"])


def signature(app, what, name, value, options, arguments, returns):
    """Leave out what users never pass, such as the arguments of a class that they only receive."""
    if not arguments:
        return None
    if inspect.isclass(value) and "Parameters\n" not in value.__doc__:
        return "", None
    return re.sub(r", (_\w+=None|\*\*unknown)", "", arguments), returns


def link_names(app, tree):
    """Make a link to the reference of each code span that starts with a public name."""
    for span in list(tree.findall(nodes.literal)):
        name = re.match(r"ms(\.\w+)+", span.astext())
        if name and not isinstance(span.parent, nodes.reference | nodes.title | pending_xref):
            target = ms.__name__ + name[0].removeprefix("ms")
            link = pending_xref(
                "", span.deepcopy(), refdomain="py", reftype="obj", reftarget=target
            )
            span.replace_self(link)


def mathml(display):
    """Browsers draw MathML themselves, so formulas need no script and no network."""

    def visit(writer, formula):
        writer.body.append(convert(formula.astext(), display=display))
        raise nodes.SkipNode

    return visit, None


def setup(app):
    app.add_html_math_renderer("mathml", mathml("inline"), mathml("block"))
    app.connect("builder-inited", write_api)
    app.connect("source-read", list_api_pages)
    app.connect("autodoc-process-signature", signature)
    app.connect("doctree-read", link_names)
