"""Choose the explainers for a question, and put their findings into words."""

import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any, TypeAlias

from evenhand.core.errors import InputError
from evenhand.core.time_limit import check_time
from evenhand.engine.case import Case
from evenhand.explain import wording
from evenhand.explain.base import EXPLAINERS, Evidence, Explainer, Finding, Kind, place_of

Methods: TypeAlias = str | Explainer | Iterable[str | Explainer] | None

_FOR_A_LIST = ("strategy", "contribution", "efm", "features")
_FOR_ONE_ITEM = ("strategy", "contribution", "history", "efm", "features")
_FOR_UNLISTED = ("why-not", "efm")


@dataclass(frozen=True)
class Explanation:
    """What one method says of one item.

    Attributes:
        item: The item's id.
        title: Its title, if the data has one.
        method: The explainer's name.
        kind: `exact` if it comes from the numbers that decided, else `post-hoc`.
        text: The explanation in sentences.
        evidence: The values that the sentences were made from.
        withheld: Whether the text says that there is no explanation, and why.
    """

    item: str
    title: str | None
    method: str
    kind: Kind
    text: str
    evidence: Evidence
    withheld: bool

    @property
    def label(self) -> str:
        """The title, or else the id."""
        return self.title or self.item

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Explanations:
    """Explanations in the order of the list. Print them, or iterate for their evidence."""

    explanations: tuple[Explanation, ...]

    def __iter__(self) -> Iterator[Explanation]:
        return iter(self.explanations)

    def __len__(self) -> int:
        return len(self.explanations)

    def __getitem__(self, index: int) -> Explanation:
        return self.explanations[index]

    def paragraphs(self) -> list[list[Explanation]]:
        """By item, for reading in one go: the strategy's rule is said only the first time."""
        trimmed, rules = [], set[str]()
        for one in self:
            rule = one.evidence.get("rule") if one.method == "strategy" else None
            trimmed.append(
                replace(one, text=one.text.replace(f"{rule} ", "")) if rule in rules else one
            )
            rules |= {rule} if rule else set()
        return [list(same) for _, same in groupby(trimmed, lambda one: one.item)]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, fit for JSON: `explanations`, each with the fields of `Explanation`."""
        return {"explanations": [asdict(explanation) for explanation in self]}

    def to_json(self) -> str:
        """`to_dict` as indented JSON."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        paragraphs = ("\n".join(map(str, same)) for same in self.paragraphs())
        return "\n\n".join(paragraphs) or wording.NOTHING_LISTED

    def _repr_html_(self) -> str:
        paragraphs = ("<br>".join(html.escape(e.text) for e in same) for same in self.paragraphs())
        return "".join(f"<p>{text}</p>" for text in paragraphs) or wording.NOTHING_LISTED


def explain(
    case: Case, item: int | None = None, method: Methods = None, detail: bool = True, seed: int = 0
) -> Explanations:
    """Explain one item, or each listed one. Only a method that was asked for says it has none."""
    asked = [method] if isinstance(method, str | Explainer) else list(method or ())
    explainers = [ready(case, spec) for spec in asked] or _most_useful(case, item)
    found = (
        _worded(case, explainer, one, finding(case, explainer, one, detail, seed))
        for one in (case.listed.tolist() if item is None else [item])
        for explainer in explainers
    )
    return Explanations(tuple(one for one in found if asked or _is_worth_saying(one)))


def ready(case: Case, spec: str | Explainer) -> Explainer:
    """The explainer, or an error that says what it needs."""
    explainer = EXPLAINERS.parse(spec)
    if lacking := _lacking(explainer, case):
        raise InputError(f"The explanation method {explainer.name} needs {lacking}")
    return explainer


def finding(case: Case, explainer: Explainer, item: int, detail: bool, seed: int) -> Finding:
    check_time()
    if place_of(case, item) is None and not explainer.explains_unlisted:
        return Finding(withheld="unlisted")
    return (explainer.explain if detail else explainer.explain_basic)(case, item, seed)


def _most_useful(case: Case, item: int | None) -> Sequence[Explainer]:
    names: Sequence[str] = _FOR_A_LIST
    if item is not None:
        names = _FOR_UNLISTED if place_of(case, item) is None else _FOR_ONE_ITEM
    # One person accounts for their whole score, and a known item's history is the item itself.
    one_decides = len(case.names) == 1 or case.rules.strategy.ranker.takes_turns
    idle = {"contribution": one_decides, "history": case.preferences.scorer.keeps_seen}
    explainers = (EXPLAINERS.parse(n) for n in names if not idle.get(n))
    return [explainer for explainer in explainers if not _lacking(explainer, case)]


def _lacking(explainer: Explainer, case: Case) -> str | None:
    if explainer.rescores and not case.from_histories:
        return "a decision that came from the members' histories, and this came from answers."
    return explainer.lacks(case)


def _is_worth_saying(explanation: Explanation) -> bool:
    return not explanation.withheld or explanation.method == "why-not"


def _worded(case: Case, explainer: Explainer, item: int, found: Finding) -> Explanation:
    data, label = case.data, case.data.label(item)
    if found.withheld:
        text = wording.withheld(label, explainer.name, found.withheld)
        evidence = {"cause": found.withheld}
    else:
        text, evidence = explainer.sentence(label, found.evidence), found.evidence
    about = data.items[item], data.title(item), explainer.name, explainer.kind
    return Explanation(*about, text, evidence, withheld=found.withheld is not None)
