import json
import os
import re
import shutil
import subprocess

import pytest

import pytest_modelsel as ms
from pytest_modelsel.records import Run
from pytest_modelsel.reports.page import page as page_of

CHROMIUM = shutil.which("chromium")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom "
    "--allow-file-access-from-files"
)

# The page allows no script, so a second page holds it in frames and measures it from outside.
FRAMES = """<!DOCTYPE html><body>
<iframe src="page.html" width="1280"></iframe><iframe src="page.html" width="360"></iframe>
<script>
onload = () => document.body.textContent = JSON.stringify(Array.from(window, frame => {
  const root = frame.document.documentElement;
  const drawings = [...root.querySelectorAll(".drawing svg")];
  return {
    overflow: root.scrollWidth - root.clientWidth,
    narrowest: Math.min(...drawings.map(svg => svg.getBoundingClientRect().width)),
    drawings: drawings.length,
    requests: frame.performance.getEntriesByType("resource").length,
  };
}));
</script>"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


def page(records):
    return page_of(Run(records))


def load(html, folder):
    """What the frames measured, and the console's messages.

    The page's content security policy turns any attempt at a request into such a message.
    """
    (folder / "page.html").write_text(html, encoding="utf-8")
    (folder / "frames.html").write_text(FRAMES, encoding="utf-8")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [*FLAGS.split(), f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * as_root]
    command = [CHROMIUM, *flags, (folder / "frames.html").as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    measured = json.loads(re.search("<body>(.*)</body>", done.stdout, re.DOTALL)[1])
    return measured, [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


def test_the_page_loads_silently_and_fits_desktop_and_phone(awkward, recorded, tmp_path):
    rival = ms.Study(lambda X, y: ["a&b"], awkward.study.design, reps=12)
    html = page([awkward.record, recorded(rival, ms.type2 <= 0.1, test="test_" + "long" * 40)])
    measured, console = load(html, tmp_path)
    assert console == []
    assert len(measured) == 2
    for frame in measured:
        assert (frame["overflow"], frame["requests"]) == (0, 0)
        assert frame["drawings"] == html.count('class="drawing"')
        assert frame["narrowest"] > 300


def test_an_attempted_request_and_an_overflow_would_be_seen(tmp_path):
    faulty = page([]).replace("</main>", '<img src="a.png"><hr style="width: 900px"></main>')
    (desktop, phone), console = load(faulty, tmp_path)
    assert any("a.png" in line for line in console)
    assert desktop["overflow"] == 0 < phone["overflow"]
