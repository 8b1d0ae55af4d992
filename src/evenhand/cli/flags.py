"""Python's keywords as the command line spells them."""

from evenhand.core.errors import reworded

_IRREGULAR = {
    "k": "-k",
    "columns": "--column",
    "groups": "--group-table",
    "guests": "--guest",
    "explainers": "--explainer",
    "limits": "--limit",
    "metrics": "--metric",
    "strategies": "--strategy",
    "weights": "--weight",
}


def flag(keyword: str, example: object = None) -> str:
    """The flag for a keyword, with an example value as it would be typed."""
    name = _IRREGULAR.get(keyword, f"--{keyword.replace('_', '-')}")
    if keyword == "groups" and isinstance(example, str):
        name = "--groups"  # How an evaluation samples groups, and not the table that `read` takes.
    if example is False:
        return f"--no-{name[2:]}"
    if example is None or example is True:
        return name
    if isinstance(example, dict):
        return " ".join(f"{name} {key}={value}" for key, value in example.items())
    if isinstance(example, list):
        return " ".join(f"{name} {value}" for value in example)
    value = ",".join(map(str, example)) if isinstance(example, tuple) else str(example)
    return f"{name}={value}" if value.startswith("-") else f"{name} {value}"


def with_flags(message: str) -> str:
    """An error or a notice, with flags in place of the keywords that it names."""
    return reworded(message, flag)
