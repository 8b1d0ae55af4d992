import json
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.auditing import audit
from evenhand.core.segments import segments
from evenhand.scorers import Popular
from tests.auditing.blocks import PENALTIES
from tests.auditing.simulated import labelled, predictions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def result(camps):
    return audit(camps, ["taste", "popularity"], strategy="average", shuffles=200)


def test_an_outnumbered_taste_and_the_long_tail_are_found(result):
    assert result.finding("minority-satisfaction", "odd").verdict == "disparity"
    assert result.finding("minority-satisfaction", "odd").worse
    assert result.finding("exposure-share", "long-tail").worse
    assert result.process.inferable["taste", "odd"] > 0.8


def test_ratings_are_audited_though_the_scorer_only_ranks(result):
    assert result.settings["scorer"] != result.settings["predictor"] == "svd"
    assert "predicted by svd" in result.description
    assert set(PENALTIES) < {finding.measure for finding in result.findings}


def test_json_and_frame_agree(result):
    findings, frame = json.loads(result.to_json())["findings"], result.to_frame()
    assert frame["value"].to_list() == [finding["value"] for finding in findings]
    assert frame["chance_high"].to_list() == [finding["chance"][1] for finding in findings]
    assert all(f["low"] <= f["value"] <= f["high"] for f in findings if f["verdict"] != "too-few")


def test_threads_and_the_order_of_attributes_change_nothing(camps, result, monkeypatch):
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", 1250)
    again = audit(camps, ["popularity", "taste"], strategy="average", shuffles=200, threads=2)
    assert again.to_frame().sort(pl.all()).equals(result.to_frame().sort(pl.all()))


def test_the_order_of_predictions_changes_nothing(people):
    table = predictions(people, np.random.default_rng(0).normal(size=len(people.feedback)).round())
    one, other = (
        audit(people, ["coin", "genre"], predictions=t, shuffles=100)
        for t in (table, table.reverse())
    )
    assert one.to_json() == other.to_json()


def test_a_perfect_system_ranks_alike_for_everyone(people):
    result = audit(people, "activity", predictions=predictions(people, 0), shuffles=100)
    ranking = [f for f in result.findings if f.measure in ("ndcg", "recall")]
    assert [f.value for f in ranking] == pytest.approx([0] * 6)
    assert {f.verdict for f in ranking} == {"within-chance"}


def test_strangers_in_predictions_are_unknown(people):
    table = predictions(people, 0.5).with_columns(pl.col("user").replace("person-00000", "new"))
    assert audit(people, "coin", predictions=table).to_dict()["segments"][-1] == {
        "name": "unknown",
        "users": 1,
    }
    with pytest.raises(eh.InputError, match="None of the users"):
        audit(people, "coin", predictions=table.with_columns(user=pl.lit("new")))


def test_no_attribute_reaches_the_lists_unless_a_scorer_opens_it(people, result):
    @dataclass(frozen=True)
    class Prying(Popular):
        def score(self, asked, situation):
            scores = super().score(asked, situation)
            heads = segments(self.data, "coin").classes["heads"][asked.user]
            scores[heads] = scores[heads, ::-1]
            return scores

    assert (result.process.reads, result.process.changed_lists) == (("feedback",), 0)
    pried = audit(people, "taste", scorer=Prying(), shuffles=100).process
    assert "users.coin" in pried.reads
    assert pried.changed_lists > 0.2


def test_only_what_the_model_opens_is_reported_as_read(people):
    mitigated = audit(people, ["taste", "popularity"], mitigate="cp", shuffles=100)
    assert mitigated.process.reads == ("feedback",)
    fair = audit(people, "coin", scorer="fair-mf:by=taste,steps=20", shuffles=100)
    assert fair.process.reads == ("feedback", "users.taste")


def test_findings_are_told_by_segment(result):
    told = [line for line in result.sentences if "are served worse" in line]
    assert sum(line.startswith('People with taste "odd"') for line in told) == 1
    assert sum(line.startswith("Long-tail items") for line in told) == 1


def test_the_report_singles_no_one_out(people):
    faith = ["<script>x</script>"] * 60 + ["none"] * 97 + ["Zoroastrian"] * 2 + ["Jain"]
    data = replace(labelled(people, faith=faith), notices=("line 3: person-00007",))
    result = audit(data, ["faith", "faith & coin"], shuffles=100)
    html = result.to_html()
    assert "&lt;script&gt;x" in html
    assert not any(word in html for word in ("<script", "person-", "Zoroastrian", "Jain"))
    assert html.index(result.sentences[0].replace("&", "&amp;")) < html.index("<table")
    assert all(f["value"] is None for f in result.to_dict()["findings"] if f["segment"] == "Jain")


@pytest.mark.parametrize("labels", [[""] * 160, ["same"] * 160])
def test_with_nobody_to_compare_nothing_reads_as_fair(people, labels):
    result = audit(labelled(people, kind=labels), "kind", shuffles=100)
    assert {finding.verdict for finding in result.findings} == {"too-few"}
    assert "does not show fairness" in result.sentences[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"by": []}, "whom to compare"),
        ({"shuffles": 10}, "from 100"),
        ({"groups": "minority:by=coin"}, "spoil its shuffles"),
        ({"predictions": pl.DataFrame(), "scorer": "svd"}, "`scorer` cannot apply"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals(people, options, said):
    with pytest.raises(eh.InputError, match=said):
        audit(people, **{"by": "coin", **options})


def test_a_last_fm_360k_layout(tmp_path):
    random = np.random.default_rng(0)
    plays = [
        f"{user:040x}\t\tartist {artist}\t{random.integers(1, 900)}\n"
        for user in range(60)
        for artist in random.choice(40, 12, replace=False)
    ]
    profiles = [
        f"{user:040x}\t{['f', 'm', 'm', ''][user % 4]}\t{15 + user}\tItaly\tFeb 1, 2007\n"
        for user in range(60)
    ]
    (tmp_path / "usersha1-artmbid-artname-plays.tsv").write_text("".join(plays))
    (tmp_path / "usersha1-profile.tsv").write_text("".join(profiles))
    result = audit(eh.read(tmp_path), ["gender", "age<=25"], shuffles=100)
    assert result.divisions[0].counts() == {"f": 15, "m": 30, "unknown": 15}
    assert result.finding("ndcg", "age<=25").verdict == "within-chance"
    assert "value" not in {finding.measure for finding in result.findings}


@pytest.mark.slow
def test_movielens_has_a_noise_floor(real):
    data, test = eh.read(real("ml-100k") / "u1.base"), real("ml-100k") / "u1.test"
    result = audit(data, "gender", test=test, scorer="svd", groups="random:n=100", shuffles=200)
    value = result.finding("value", "F")
    assert result.to_dict()["segments"] == [
        {"name": "F", "users": 273},
        {"name": "M", "users": 670},
    ]
    assert 0.5 < value.chance[0] < value.value < 0.61


def test_a_random_split_makes_nobody_more_active():
    random = np.random.default_rng(0)
    rows = [(user, item) for user in range(100) for item in random.permutation(60)[:20].tolist()]
    data = eh.read(pl.DataFrame(rows, ["user", "item"], orient="row"))
    (divided,) = audit(data, "activity", shuffles=100).divisions
    assert list(divided.counts().values()) == [100]
