"""MkDocs hooks: make the front page and the API reference, and bring in files from the root."""

import importlib
import inspect
import re
from pathlib import Path

from mkdocs.structure.files import File

import evenhand

ROOT = Path(__file__).parents[1]
SECTIONS = {
    "Asking and deciding": ("recommender", "engine", "asking", "batching", "ledger", "explain"),
    "Data": ("data", "core"),
    "Evaluating and auditing": ("evaluation", "auditing", "metrics"),
    "Strategies": ("strategies",),
    "Scorers and fillings": ("scorers", "preferences"),
}
RETURNED = (
    "evenhand.recommender.decision.Pick",
    "evenhand.explain.answer.Explanations",
    "evenhand.explain.answer.Explanation",
    "evenhand.explain.base.Explainer",
    "evenhand.explain.base.Finding",
    "evenhand.batching.run.Summary",
    "evenhand.core.options.Registry",
)
"""Public types that users get or subclass, but that `evenhand` does not export."""
WITH_INHERITED = ("Model", "Remembering", "Evaluation", "Audit")


def public():
    """Every public function and class."""
    exported = (getattr(evenhand, name) for name in evenhand.__all__)
    paths = (path.rpartition(".") for path in RETURNED)
    returned = (getattr(importlib.import_module(module), name) for module, _, name in paths)
    return [part for part in (*exported, *returned) if callable(part)]


def reference():
    sections = {title: [] for title in SECTIONS}
    for part in sorted(public(), key=lambda part: (inspect.isclass(part), part.__name__)):
        package = part.__module__.split(".")[1]
        title = next(title for title, packages in SECTIONS.items() if package in packages)
        inherits = "\n    options: {inherited_members: true}" * (part.__name__ in WITH_INHERITED)
        sections[title].append(f"::: {part.__module__}.{part.__name__}{inherits}")
    body = (f"## {title}\n\n" + "\n\n".join(parts) for title, parts in sections.items())
    return "\n\n".join([(ROOT / "docs/reference.md").read_text("utf-8"), *body])


def on_files(files, config):
    for name, source in (("index.md", "README.md"), ("changelog.md", "CHANGELOG.md")):
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        text = text.replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, name, content=text))
    for path in (ROOT / "LICENSE", *ROOT.glob("examples/**/*.*")):
        if "__pycache__" not in path.parts:
            name = path.relative_to(ROOT).as_posix()
            files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, page, config, files):
    if page.file.src_uri == "reference.md":
        return reference()
    markdown = re.sub(r"\]\(\.\./(examples/|LICENSE)", r"](\1", markdown)
    # The built manual holds no source, so a link to some keeps only its text.
    return re.sub(r"\[([^]]+)\]\((\.\./)+(src|tests|studies|benchmarks)/[^)]*\)", r"\1", markdown)
