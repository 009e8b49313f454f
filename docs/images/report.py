"""Make report.png, the top of the HTML report and some curves: python docs/images/report.py

It needs the report extra, and chromium on PATH.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TEST = """
import pytest
import pytest_modelsel as ms
from pytest_modelsel.methods import MFP

@pytest.mark.modelsel(
    ms.type1 <= 0.10,
    ms.type2_shape["x5"] <= 0.20,
    ms.pmse.median() <= 1.0,
    method=MFP(),
    design=ms.designs.binder(n=500),
)
def test_mfp():
    pass
"""

#: Leaves the outcome, the claims and the study's first row of curves.
CROP = """<style>
nav, #failures, #studies, #claims .caption, .study > :not(.figure), .study > .figure ~ *,
.drawing:nth-child(n + 4) { display: none }
body { padding: 0 1rem } .study h3 { margin-top: 0 }
</style>"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        Path(folder, "test_mfp.py").write_text(TEST)
        # The claim about x5 fails, which is what the picture is there to show.
        subprocess.run([sys.executable, "-m", "pytest", f"--modelsel-html={page}"], cwd=folder)
        page.write_bytes(page.read_bytes() + CROP.encode())
        command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking"]
        command += ["--disable-component-update", "--disable-sync", "--disable-quic"]
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command += [f"--user-data-dir={folder}/profile", "--no-first-run", "--hide-scrollbars"]
        command += ["--window-size=1232,1000", "--force-device-scale-factor=1.5"]
        picture = Path(__file__).resolve().with_suffix(".png")
        subprocess.run([*command, f"--screenshot={picture}", page.as_uri()], check=True)
