"""Everything public is documented, its examples run, and one name means one thing."""

import ast
import doctest
import inspect
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pytest

import evenhand as eh
from docs.hooks import WITH_INHERITED, public

ROOT = Path(__file__).parents[1]


def members(part):
    """A function, or a class with the methods and properties that it does not merely override."""
    yield part.__name__, part
    if not inspect.isclass(part):
        return
    owners = part.__mro__[:-1] if part.__name__ in WITH_INHERITED else [part]
    for owner in owners:
        for name, member in vars(owner).items():
            if isinstance(member, property | cached_property):
                member = getattr(member, "fget", None) or member.func
            member = getattr(member, "__func__", member)
            overrides = any(hasattr(base, name) for base in owner.__mro__[1:])
            if inspect.isfunction(member) and not name.startswith("_") and not overrides:
                yield f"{owner.__name__}.{name}", member


PUBLIC = dict(entry for part in public() for entry in members(part))


def faults(part):
    text = part.__doc__ or ""
    if not text or text.startswith(f"{part.__name__}("):
        yield "no docstring"
    elif inspect.isfunction(part):
        signature = inspect.signature(part)
        parameters = [name for name in signature.parameters if name not in ("self", "cls")]
        yield from (name for name in parameters if not re.search(rf"\b{name}( \(.*\))?:", text))
        returns = signature.return_annotation not in (None, "None")
        if parameters and returns and not re.search("Returns:|Yields:", text):
            yield "no Returns"


def test_everything_public_has_a_full_docstring():
    assert {name: found for name, part in PUBLIC.items() if (found := list(faults(part)))} == {}


@pytest.mark.parametrize(
    "call", [eh.read, eh.fit, eh.Model.recommend, eh.aggregate, eh.batch, eh.evaluate, eh.audit]
)
def test_the_main_calls_have_an_example(call):
    assert ">>>" in call.__doc__


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, part in PUBLIC.items() if ">>>" in (part.__doc__ or "")])
def test_examples_print_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(optionflags=flags).run(example).failed == 0


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files[node.name].append(str(path.relative_to(ROOT / "src/evenhand")))
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


@pytest.mark.slow
def test_the_notebook_runs(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("<table>" in output.get("data", {}).get("text/html", "") for output in shown)
