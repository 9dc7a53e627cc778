"""The review page at its largest, in a real browser."""

import shutil
import time

from playwright.sync_api import sync_playwright

from bench import inputs, real
from bench.job import Job, Rows
from bench.timing import OUT
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.planting import written_out
from glan.audit.review.entries import MOST_ENTRIES

_SCROLL = """async () => {
  const list = document.getElementById("list"), gaps = [];
  for (let before = performance.now(); gaps.length < 200; ) {
    list.scrollTop += 500;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps.sort((a, b) => a - b)[189];
}"""


def review_page(job: Job) -> Rows:
    """Each row asks one item, and has a real answer."""
    items = [item for found in load_benchmarks(job.benchmarks) for item in found.items]
    answers = [answer for _, answer in real.answered("korean-answers")]
    rows = [(written_out(i), answers[at % len(answers)]) for at, i in enumerate(items)]
    table = real.as_table(rows[:MOST_ENTRIES])
    leaking = Job("", inputs.saved("every-row-leaks.parquet", lambda: [table]), job.benchmarks)
    yield f"`audit` of {table.num_rows:,} rows that all leak", leaking.auditing("audit", repeats=1)
    file = OUT / "review/index.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_selector("#detail mark")
        opening = f"{time.perf_counter() - started:.2f} s"
        yield f"Opening {page.inner_text('#count')}, {file.stat().st_size / 1e6:.0f} MB", opening
        yield "A frame while scrolling, 95th percentile", f"{page.evaluate(_SCROLL):.0f} ms"
