"""Install from the wheel, the sdist and a git URL, and use each as a newcomer would."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCRATCH = Path(sys.argv[1])

TYPED = """
import pytest_modelsel as ms
from pytest_modelsel.methods import MFP

study = ms.Study(MFP(), ms.designs.binder(), seed=1)
claim: ms.Claim = ms.type2["x5"] <= ms.type2["x5"].of(ms.methods.Stepwise()) + 0.1
reps: int = study.shows(claim).verdicts[0].reps
ms.covariates.ar1(0.5), ms.shapes.increasing(), ms.properties.check, ms.plots
ms.typo1  # type: ignore[attr-defined]
wrong: str = study.estimate(ms.pmse).value  # type: ignore[assignment]
"""


def run(*command: str | Path, cwd: Path = SCRATCH) -> None:
    subprocess.run(command, cwd=cwd, check=True)


def environment(name: str) -> Path:
    venv.create(SCRATCH / name, with_pip=True)
    return SCRATCH / name / ("Scripts" if os.name == "nt" else "bin")


SCRATCH.mkdir()
run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
readme = (ROOT / "README.md").read_text(encoding="utf-8")
example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
sources = {
    "wheel": next(SCRATCH.glob("dist/*.whl")).as_uri(),
    "sdist": next(SCRATCH.glob("dist/*.tar.gz")).as_uri(),
    "git": ROOT.as_uri().replace("file://", "git+file://localhost", 1),
}
for name, source in sources.items():
    scripts, work = environment(name), SCRATCH / f"{name}-user"
    work.mkdir()
    if name == "wheel":  # the README's first command needs no extra
        run(scripts / "pip", "install", "--quiet", source)
        run(scripts / "pytest", "-q", "--no-summary", "example_methods", cwd=ROOT)
    run(scripts / "pip", "install", "--quiet", f"pytest-modelsel[report] @ {source}")
    (work / "test_readme.py").write_text(example, encoding="utf-8")
    strict = "-Werror", "--strict-markers", "--import-mode=importlib"
    run(scripts / "pytest", "-q", *strict, "--modelsel-html=report.html", cwd=work)
    if "<svg" not in (work / "report.html").read_text(encoding="utf-8"):
        sys.exit(f"The report from the {name} has no figure.")

(work / "typed.py").write_text(TYPED, encoding="utf-8")
python = f"--python-executable={scripts / 'python'}"
run(sys.executable, "-m", "mypy", "--strict", python, "typed.py", cwd=work)
