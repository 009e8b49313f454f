"""A method that is written in R."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.streams import Stream
from pytest_modelsel.errors import InputError, MethodError, listing
from pytest_modelsel.fits.method import DatasetMethod
from pytest_modelsel.fits.r import columns, session
from pytest_modelsel.fits.r.result import PREDICTIONS, Plain, RResult

_Code = str | os.PathLike[str]

_FORM = 'Give text such as "function(X, y) step(lm(y ~ ., X))", or the path of a .R file.'
_LABEL_WIDTH = 48
_R_NAME = re.compile(r"[^\W\d_][\w.]*")

#: R's functions that bring in what the text of the code does not show.
_READS_OUTSIDE = re.compile(
    r"(?<![\w.])(source|sys\.source|source_\w+|sourceCpp|load|load_all|dyn\.load|attach|dget|scan"
    r"|read[\w.]*|[fq]read|vroom|fromJSON|file|gzfile|url|use|import|Sys\.getenv|system2?"
    r"|\.libPaths|lib\.loc)(?:\s*[()]|(?<=source)\s*,|(?<=lib\.loc))"
)

_MEANINGS = {
    "selected": "the variables in the model",
    "nonlinear": "those with a curve",
    "predict": "the mean of y",
    "linear_predictor": "on the link scale",
    "coefficients": "one for each variable",
    "scores": "higher means more important",
    "pvalues": "one for each variable",
    "intervals": "a matrix with two columns",
}


class R(DatasetMethod):
    """A method that is written in R. It goes wherever a method goes, and needs the extra ``r``.

    R starts at the first fit, and its generator is seeded for each replication.

    Parameters
    ----------
    code : str or path
        R code, or a .R file, that ends with a function of X and y. X is a data.frame, with
        factors. y is a vector; a `Surv` for a Cox design; a matrix for several outputs. The
        function returns names, a logical vector, positions from 1, or a model. A model needs no
        keyword if ``predict(model, X)`` gives back its own fitted values.
    predict, linear_predictor : str or path, optional
        R functions of the model and new rows X, for the mean of y and for the link scale.
    selected, nonlinear : str or path, optional
        R functions of the model, or of the model and X, that give a set of variables.
    scores, coefficients, pvalues, intervals : str or path, optional
        Likewise, for a number for each variable: with names, or in the column order of X. For
        intervals, a matrix with two columns.
    name : str, optional
        What reports call the method. The default is the file's name, or the start of the code.

    Examples
    --------
    >>> R("function(X, y) step(lm(y ~ ., X))")
    R(step(lm(y ~ ., X)))
    >>> R(
    ...     "function(X, y) glmnet::cv.glmnet(as.matrix(X), y)",
    ...     predict="function(model, X) predict(model, as.matrix(X))",
    ...     name="lasso",
    ... )
    lasso
    """

    def __init__(
        self,
        code: _Code,
        *,
        predict: _Code | None = None,
        linear_predictor: _Code | None = None,
        selected: _Code | None = None,
        nonlinear: _Code | None = None,
        scores: _Code | None = None,
        coefficients: _Code | None = None,
        pvalues: _Code | None = None,
        intervals: _Code | None = None,
        name: str | None = None,
    ) -> None:
        optional = {
            "predict": predict,
            "linear_predictor": linear_predictor,
            "selected": selected,
            "nonlinear": nonlinear,
            "scores": scores,
            "coefficients": coefficients,
            "pvalues": pvalues,
            "intervals": intervals,
        }
        self._texts = {"code": _text("code", code)} | {
            keyword: _text(keyword, one) for keyword, one in optional.items() if one is not None
        }
        self._name = name or _label(code, self._texts)

    def __repr__(self) -> str:
        return self._name

    def __getstate__(self) -> dict[str, Any]:
        return {"_texts": self._texts, "_name": self._name}

    def run(self, data: Dataset) -> RResult:
        """Fit this replication."""
        is_first = not session.has_started()
        code = self._code
        schema = data.design_for_method.schema
        described, names = self._describe(schema)
        given = *columns.training_rows(data), data.design.truth.family.survival
        seed = int(Stream.METHOD.of(data.seed, data.replication).generate_state(1)[0] >> 1)
        keywords = list(self._texts)[1:]
        asked = [keyword for keyword in keywords if keyword not in PREDICTIONS]
        # A study limits threads before each fit, which is too early for a library that R loads.
        with threadpool_limits(1) if is_first else nullcontext():
            reply = session.attempt("fit", code, described, *given, seed, asked or None)
        reply.warn()
        if reply.error:
            raise MethodError(f"{self} failed. {reply.report()}", _remedy(reply.error, schema))
        held, returned, *answers = reply.value
        stated = dict.fromkeys(keywords) | dict(zip(asked, map(Plain.of, answers), strict=True))
        return RResult(held, Plain.of(returned), stated, names, reply.printed)

    def installation(self) -> str:
        """A digest of the versions of R and of all its packages. This starts R."""
        return hashlib.sha256("\n".join(session.call("installation")).encode()).hexdigest()

    def unseen(self) -> str:
        """What the code uses that neither its text nor `installation` shows; empty if nothing."""
        text = "\n".join(self._texts.values())
        if found := _READS_OUTSIDE.search(text):
            return f"a use of {found[1]} in R code"
        shared = sorted(set(_R_NAME.findall(text)).intersection(session.call("global_names")))
        return f"a use of {shared[0]} from R's global environment" if shared else ""

    def in_own_terms(self, remedy: str) -> str:
        """The same remedy, with the keywords of `ms.R` in the place of the fields of `ms.Fit`."""
        if "ms.Fit" not in remedy:
            return remedy
        kept = [text for text in re.split(r"(?<=\.) (?=[A-Z])", remedy) if "ms.Fit" not in text]
        lines = [
            f"    ms.R(code, {keyword}='function(model, X) ...')  # {meaning}"
            for keyword, meaning in _MEANINGS.items()
            if f"{keyword}=" in remedy.replace("interactions=", "predict=")
        ]
        return "\n".join([*kept, "A keyword can state what the model does not show:", *lines])

    @cached_property
    def _code(self) -> Any:
        reply = session.attempt("load_code", list(self._texts.values()), list(self._texts))
        if reply.error:
            warned = "".join(f"\nWarning: {text}" for text in reply.warnings[-1:])
            raise InputError(
                f"R could not load {self}. {reply.report()}{warned}",
                "Write R code that ends with a function, as in function(X, y) step(lm(y ~ ., X)); "
                "for a keyword, as in function(model, X) predict(model, X).",
            )
        return reply.value

    @cached_property
    def _describe(self) -> Callable[[Schema], tuple[Any, columns.Names]]:
        return lru_cache(maxsize=1)(partial(columns.describe, code=self._code))


def _is_path(given: _Code) -> bool:
    return not isinstance(given, str) or bool(re.fullmatch(r"(?!function\b)[^\n]*\.[Rr]", given))


def _text(keyword: str, given: _Code) -> str:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"ms.R needs R code as {keyword}=, and was given {given!r:.60}.", _FORM)
    if not _is_path(given):
        return str(given)
    try:
        return Path(given).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"ms.R cannot read {Path(given).absolute()}: {error}",
            'Give a file in UTF-8. For one beside the test: Path(__file__).with_name("method.R").',
        ) from None


def _label(code: _Code, texts: dict[str, str]) -> str:
    """Short, and with a checksum wherever it leaves out what may tell two methods apart."""
    one_line = {keyword: " ".join(text.split()) for keyword, text in texts.items()}
    whole = re.sub(r"^.*?function ?\(X, ?y\) ?", "", one_line["code"], count=1)
    is_cut = not one_line["code"].startswith("function") or len(whole) > _LABEL_WIDTH
    if _is_path(code):
        whole, is_cut = Path(code).name, False
        del one_line["code"]
    start = whole if len(whole) <= _LABEL_WIDTH else f"{whole[: _LABEL_WIDTH - 10]}..."
    checksum = hashlib.sha256(repr(one_line).encode()).hexdigest()[:6]
    return f"R({start} #{checksum})" if is_cut or len(texts) > 1 else f"R({start})"


def _remedy(error: str, schema: Schema) -> str:
    lines = []
    if "could not find function" in error:
        lines.append("Write package::name, or start the code with library(package).")
    if odd := [name for name in schema.names if not _R_NAME.fullmatch(name)]:
        lines.append(
            f"These columns do not have R names, which some packages need: {listing(odd)}. "
            "data.frame(X, y) renames them."
        )
    if schema.levels:
        lines.append(
            f"These columns are factors: {listing(schema.levels)}. For a matrix of numbers, write "
            "model.matrix(~ ., X)[, -1]."
        )
    lines.append("Fix the method. To go on past failures, claim a limit for ms.failures.")
    return "\n".join(lines)
