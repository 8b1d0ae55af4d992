import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from evenhand.report import (
    Cell,
    Code,
    Details,
    Facts,
    Figure,
    KeyFigures,
    Notes,
    Page,
    Section,
    TableBlock,
    Text,
)
from evenhand.report.charts import Chart

HOSTILE = '"><script>alert(1)</script>{{ 7 * 7 }}'


class Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_text_stays_text_in_every_block_and_nothing_is_fetched():
    chart = Chart(lambda axes: axes.set(xlabel=HOSTILE, ylabel="$^$ 映画"), 200, 100)
    cell = Cell(HOSTILE, HOSTILE)
    blocks = [Text(HOSTILE), Notes([HOSTILE]), Code(HOSTILE), Facts({HOSTILE: HOSTILE})]
    blocks += [
        KeyFigures({HOSTILE: cell}),
        TableBlock([HOSTILE], [[cell]], HOSTILE),
        Figure([chart], HOSTILE),
    ]
    html = Page(HOSTILE, HOSTILE, [Section(HOSTILE, [Details(HOSTILE, blocks)])]).html()
    page = Reader(html)
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img"}
    assert page.texts.count(HOSTILE) == 19
    assert "$^$ 映画" in page.texts
    assert all(
        to.startswith("#") for name, to in page.attributes if re.search("src|href|^on", name)
    )


def test_a_page_that_fails_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    written = Page("Old", "", []).write(path)
    with pytest.raises(AttributeError):
        Page("New", "", [Section("", [Figure([None], "")])]).write(path)
    assert path.read_text() == written
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate sample", "audit sample --by gender"])
def test_a_report_is_drawn_under_a_limit_on_address_space(command, tmp_path):
    resource = pytest.importorskip("resource")
    words = [sys.executable, "-m", "evenhand", *command.split(), "--report", tmp_path / "r.html"]
    limit = resource.RLIMIT_AS, (6_000_000_000,) * 2
    subprocess.run(
        words, check=True, capture_output=True, preexec_fn=lambda: resource.setrlimit(*limit)
    )
    assert "<svg" in (tmp_path / "r.html").read_text(encoding="utf-8")
