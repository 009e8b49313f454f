import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

import pytest_modelsel as ms
from pytest_modelsel.records import Failure

CHROMIUM, PDFTOTEXT = shutil.which("chromium"), shutil.which("pdftotext")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr "
    "--allow-file-access-from-files"
)

#: The last is the printable width of A4.
WIDTHS = 1280, 768, 375, 680

# The page allows no script, so a second page holds it in frames and measures it from outside.
MEASURE = """<script>
const shade = colour => colour.match(/[\\d.]+/g).slice(0, 3)
  .map(v => ((v / 255 + .055) / 1.055) ** 2.4)
  .reduce((sum, v, k) => sum + v * [.2126, .7152, .0722][k], .05);
onload = () => document.body.textContent = JSON.stringify(Array.from(window, frame => {
  const root = frame.document.documentElement, style = frame.getComputedStyle;
  const all = selector => [...root.querySelectorAll(selector)];
  const narrowest = query => Math.min(...all(query).map(e => e.getBoundingClientRect().width));
  const paper = shade(style(root.querySelector("header")).backgroundColor);
  const inks = [
    ...all(".drawing text").map(e => style(e).fill),
    ...all("h1, a, .caption, .badge:not(.failing)").map(e => style(e).color),
  ].map(shade);
  return {
    overflow: root.scrollWidth - root.clientWidth,
    drawing: narrowest(".drawing svg"),
    claim: narrowest("td.claim"),
    failure: root.querySelector(".failure pre")?.getBoundingClientRect().bottom,
    dark: paper < .5,
    contrast: Math.min(...inks.map(ink => Math.max(ink / paper, paper / ink))),
    axes: all(".compared tr:last-child .axis").filter(e => e.getBoundingClientRect().width).length,
    requests: frame.performance.getEntriesByType("resource").length,
  };
}));
</script>"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


def chromium(folder, file, *flags):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    own = [f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * as_root]
    command = [CHROMIUM, *FLAGS.split(), *own, *flags, (folder / file).as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)


def load(html, folder, *flags):
    """What the frames measured, and the console's messages.

    The page's content security policy turns any attempt at a request into such a message.
    """
    frames = "".join(f'<iframe src="page.html" width="{w}" height="667"></iframe>' for w in WIDTHS)
    (folder / "page.html").write_text(html, encoding="utf-8")
    (folder / "frames.html").write_text(f"<!DOCTYPE html><body>{frames}{MEASURE}", encoding="utf-8")
    done = chromium(folder, "frames.html", "--dump-dom", "--hide-scrollbars", *flags)
    measured = json.loads(re.search("<body>(.*)</body>", done.stdout, re.DOTALL)[1])
    return measured, [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


@pytest.fixture(scope="module")
def html(awkward, recorded, page):
    """Expected failures, and after them a real one and a crash with a long error."""
    rival = ms.Study(lambda X, y: ["a&b"], awkward.study.design, reps=12)
    known = replace(recorded(rival, ms.type2 <= 0.1, test="test_" + "long" * 40), expected=True)
    crash = Failure("test_crash", "\n".join(f"line {k} " + "x" * 150 for k in range(20)))
    return page([*[known] * 3, awkward.record], [crash])


@pytest.mark.parametrize("dark", [False, True])
def test_the_page_loads_silently_and_reads_at_every_width(html, tmp_path, dark):
    scheme = f"--blink-settings=preferredColorScheme={0 if dark else 1}"
    measured, console = load(html, tmp_path, scheme)
    assert console == []
    assert len(measured) == len(WIDTHS)
    for frame in measured:
        assert (frame["overflow"], frame["requests"], frame["dark"]) == (0, 0, dark)
        assert frame["drawing"] > 300
        assert frame["claim"] > 300
        assert frame["failure"] < 667
        assert frame["contrast"] >= 4.5
        assert frame["axes"] == html.count("</code><br>") > 0


@pytest.mark.skipif(PDFTOTEXT is None, reason="pdftotext is not on PATH")
def test_in_print_nothing_is_lost_and_no_heading_is_parted_from_its_figure(html, tmp_path):
    # On short sheets, more headings fall near a break.
    sheets = "<style>@page { size: 210mm 180mm }</style>"
    (tmp_path / "page.html").write_text(html + sheets, encoding="utf-8")
    pdf = tmp_path / "page.pdf"
    chromium(tmp_path, "page.html", f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    text = subprocess.check_output([PDFTOTEXT, "-layout", pdf, "-"], encoding="utf-8")
    assert "<details" not in html
    assert "line 19" in text
    assert "type2_shape[<script>] <= 0.2" in text
    beside = {
        "Fitted curves": "missed in|Not shown",
        "Inclusion, by true effect": "selected, in",
        "How the evidence grew": r"replications",
        "Measures\n": "estimate +MC",
        "What was simulated": "was run on",
        "The variables\n": "continuous",
    }
    for heading, figure in beside.items():
        found = [sheet.partition(heading)[2] for sheet in text.split("\f") if heading in sheet]
        assert len(found) == 2, heading
        assert all(re.search(figure, rest) for rest in found), heading


def test_an_attempted_request_and_an_overflow_would_be_seen(page, tmp_path):
    faulty = page([]).replace("</main>", '<img src="a.png"><hr style="width: 900px"></main>')
    (desktop, _, phone, _), console = load(faulty, tmp_path)
    assert any("a.png" in line for line in console)
    assert desktop["overflow"] == 0 < phone["overflow"]
