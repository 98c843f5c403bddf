"""The benchmarks run. What they measure is not asserted: on a busy machine it means nothing."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from bench.chart import chart
from bench.report import Row, Target, table

ROOT = Path(__file__).parent.parent.parent
GROUPS = [path.stem for path in (ROOT / "bench").glob("*.py") if "def measure(" in path.read_text()]
MISSING_STATUS = 3


@pytest.mark.parametrize("group", sorted(GROUPS))
def test_a_quick_run_prints_its_rows(group, monkeypatch):
    # The benchmarks use the whole of Chromium, which is slow to start. One group tries that.
    if group != "fleet_view" and (shell := shutil.which("chromium-headless-shell")):
        monkeypatch.setenv("TEST_CHROMIUM", os.environ.get("TEST_CHROMIUM") or shell)
    command = [sys.executable, "-m", "bench", group, "--quick"]
    with subprocess.Popen(command, cwd=ROOT, stdout=PIPE, stderr=PIPE, text=True) as bench:
        try:
            output, errors = bench.communicate()
        finally:
            bench.send_signal(signal.SIGINT)  # After a timeout, it ends what it has started.
    if bench.returncode == MISSING_STATUS:
        pytest.skip(errors.strip())
    assert bench.returncode == 0, errors
    assert len(output.strip().splitlines()) > 3


def test_writing_one_group_in_a_new_checkout_does_not_drop_the_others(tmp_path):
    shutil.copytree(ROOT / "bench", tmp_path / "bench", ignore=shutil.ignore_patterns("*.json"))
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    page = shutil.copytree(ROOT / "docs", tmp_path / "docs") / "performance.md"
    before = page.read_text()
    command = [sys.executable, "-m", "bench", "agents", "--write"]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode == 2
    assert "the page would lose throughput, latency," in refused.stderr
    assert page.read_text() == before


@pytest.mark.parametrize(
    ("better", "target", "ours", "met"),
    [
        ("higher", Target("ratio", 1.5), 15, True),
        ("higher", Target("ratio", 1.5), 14, False),
        ("lower", Target("ratio", 0.2), 3, False),
        ("lower", Target("excess", 1), 11, True),
        ("lower", Target("excess", 1), 12, False),
        ("lower", Target("value", 2), 3, False),
    ],
)
def test_a_target_is_judged_by_medians(better, target, ours, met):
    shared = {"measure": "a < b", "unit": "ms", "peer": "peer", "theirs": [1, 10, 99]}
    row = Row(ours=[0, ours, 500], better=better, target=target, **shared)
    assert row.met is met
    assert table([row]).endswith("| yes |" if met else "| **no** |")
    assert "a &lt; b" in chart([row])
