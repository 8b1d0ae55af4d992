import re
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
from evenhand.report.charts import inline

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
    chart = inline([{"x": 1, "label": HOSTILE}]).mark_text().encode(x="x:Q", text="label:N")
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
    assert not [name for name, _ in page.attributes if re.search("src|href|^on", name)]


def test_a_page_that_fails_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    written = Page("Old", "", []).write(path)
    with pytest.raises(AttributeError):
        Page("New", "", [Section("", [Figure([None], "")])]).write(path)
    assert path.read_text() == written
    assert list(tmp_path.iterdir()) == [path]
