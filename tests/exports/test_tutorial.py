"""The tutorial's film night needs a download, so the manual's own test cannot run it."""

import re
import shlex
from pathlib import Path

from tests.exports.files import write
from tests.test_docs import ROOT, blocks


def test_three_exports_give_the_films_that_the_tutorial_shows(real, cli, monkeypatch):
    monkeypatch.setenv("EVENHAND_CACHE", str(real("ml-latest-small").parent))
    page = ROOT / "docs/tutorial.md"
    write(Path(), {title: body for _, title, body in blocks(page) if title.startswith("films/")})
    pattern = r"```sh\nevenhand (recommend films .*?)\n```\n\n```text\n(.*?)```"
    command, shown = re.search(pattern, page.read_text("utf-8"), re.DOTALL).groups()
    code, printed, _ = cli(*shlex.split(command))
    films = re.compile(r"^\d +(.*? \(\d{4}\))", re.MULTILINE)
    assert code == 0
    assert len(films.findall(shown)) == 5
    assert films.findall(printed) == films.findall(shown)
