"""Every example in the manual runs, page by page, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.cli.strategies import guarantees

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in found if block[1] or block[0] in ("python", "console")]


def named(page):
    return str(page.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=named)
def test_examples_run_and_print_what_the_page_shows(page, cli, monkeypatch):
    for registry in (eh.STRATEGIES, eh.SCORERS):
        monkeypatch.setattr(registry, "_parts", dict(registry._parts))
    names = {"__name__": "__main__"}
    for language, title, body in blocks(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, named(page), "exec"), names)
        else:
            for session in re.split(r"^\$ ", body.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
                command, *shown = session.splitlines()
                program, *words = shlex.split(command, comments=True)
                code, out, err = cli(*words)
                assert (program, code) == ("evenhand", 2 * ("Error: " in session)), command + err
                printed = " ".join(f"{out} {err}".split())
                for piece in re.split("\n|…", "\n".join(shown)):
                    assert " ".join(piece.split()) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_table_of_guarantees_is_the_registrys():
    page = (ROOT / "docs/strategies.md").read_text(encoding="utf-8")
    marks = {True: "yes", False: "no", None: "depends"}
    for strategy in eh.STRATEGIES:
        cells = " | ".join(marks[holds] for holds in guarantees(strategy).values())
        assert f"| `{strategy.name}` | {cells} |" in page
