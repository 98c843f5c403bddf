"""How smoothly a large diff scrolls in the review, beside a small one."""

from playwright.sync_api import Page

from bench import pages
from bench.report import Row, Target
from tests.support.instance import sandbox
from tests.support.repo import Repo

FRAME_MS = 16.7

# Each frame scrolls on by a fast turn of the wheel. It starts a third of the way down, and turns
# round at either end.
_SCROLL = """async (frames) => {
    const diff = document.querySelector(".diff-scroller");
    diff.scrollTop ||= diff.scrollHeight / 3;
    for (let step = 120; frames--; await new Promise(requestAnimationFrame)) {
        const from = diff.scrollTop;
        diff.scrollTop += step;
        if (diff.scrollTop === from) step = -step;
    }
}"""


def measure(quick: bool) -> list[Row]:
    scale, frames, rounds = (50, 5, 1) if quick else (1, 300, 3)
    with pages.chromium() as chromium, sandbox() as box:
        page = pages.moorage_page(chromium, box.start()).page

        def frame_times(files: int, lines: int) -> list[float]:
            repo = Repo.create(box)
            repo.write({f"src/part{n // 25}/file{n}.py": source(n, lines) for n in range(files)})
            show_review(page, repo)
            return [cpu_ms_per_frame(page, frames) for _ in range(rounds)]

        small = frame_times(5, 100)
        return [
            Row(
                measure=f"The page's CPU time for a frame, scrolling a diff of {name}",
                unit="ms",
                ours=frame_times(files, lines),
                peer="A diff of 500 lines",
                theirs=small,
                scaling=True,
                target=Target("value", FRAME_MS),
            )
            for name, files, lines in (
                ("1,000 files", 1000 // scale, 30),
                ("50,000 lines", 2, 25_000 // scale),
            )
        ]


def cpu_ms_per_frame(page: Page, frames: int) -> float:
    """Of the main thread, which must be done within a frame for scrolling to be smooth."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))

    began = seconds()
    page.evaluate(_SCROLL, frames)
    return (seconds() - began) * 1000 / frames


def source(number: int, lines: int) -> str:
    return "".join(f"v{n} = compute({number}, 'x{n}')\n" for n in range(lines))


def show_review(page: Page, repo: Repo) -> None:
    address = f"page=review&location=local&worktree={repo.path}"
    page.evaluate("(address) => { location.hash = address }", address)
    page.locator(".review-toolbar", has_text=str(repo.path)).wait_for()
    page.locator(".diff-text [data-scope]").first.wait_for()
