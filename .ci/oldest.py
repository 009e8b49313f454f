"""Print pip constraints that pin each dependency to the oldest version that we allow."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        if ">=" in requirement:
            print(requirement.replace(">=", "=="))
print("pyparsing<3.3")  # later ones warn about the names that the oldest Matplotlib calls
