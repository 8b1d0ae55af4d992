"""`evaluate(ask=...)`, and that it replays the very room that users get."""

import json
from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.builder import DatasetBuilder
from evenhand.engine.query import Query
from evenhand.evaluation.asking import evaluate_asking
from evenhand.evaluation.complete_raters import CompleteRaters
from evenhand.evaluation.replay import ReplayedRooms
from evenhand.splitting.sampling import RandomGroups

GROUPS = "random:n=150"


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """160 people's answers about 14 dishes, and a fifteenth that few have tried."""
    rng = np.random.default_rng(0)
    keen = rng.normal(3.3, 0.3, 15) + rng.normal(size=(160, 2)) @ rng.normal(0, 0.5, (2, 15))
    ratings = np.rint(keen + rng.normal(0, 0.8, keen.shape)).clip(1, 5).astype(int)
    rows = [f"p{u},dish{i:02},{r}" for (u, i), r in np.ndenumerate(ratings) if i < 14 or u < 9]
    path = tmp_path_factory.mktemp("survey") / "dishes.csv"
    path.write_text("\n".join(["user,item,rating", *rows]))
    return path


@pytest.fixture(scope="module")
def data(survey):
    return eh.read(survey)


@pytest.mark.parametrize("in_turn", [True, False])
def test_a_replay_asks_and_picks_as_the_live_room_does(data, in_turn):
    data = DatasetBuilder(data).remove(items=["dish14"]).build()
    raters = CompleteRaters.of(data)
    replay, model = ReplayedRooms.of(data, raters, RandomGroups(n=25)), eh.fit(raters.training)
    played = replay.room(6, in_turn)
    for answers, pick, asked in zip(replay.answers, played.picks, played.asked, strict=True):
        room = model.room(questions=6)
        for name in "abcd":
            room.join(name)
        for name in "abcd" * 24 if in_turn else sorted("abcd" * 6):
            if item := room.question(name):
                room.answer(name, item, answers["abcd".index(name), data.items.find(item)])
        assert room.decide().items[0].item == data.items[pick]
        assert np.mean([len(room.answers(name)) for name in "abcd"]) == asked


def test_nothing_of_a_held_out_person_is_learned(data):
    raters = CompleteRaters.of(data)
    assert 60 < len(raters.people) < 100
    assert len(raters.items) == 14
    theirs = np.isin(data.feedback.user, raters.people)
    flipped = replace(
        data.feedback, value=np.where(theirs, 6 - data.feedback.value, data.feedback.value)
    )
    other = CompleteRaters.of(replace(data, feedback=flipped))
    assert (other.truth == 1 - raters.truth).all()
    assert (other.prior().mean == raters.prior().mean).all()
    assert (other.prior().loadings == raters.prior().loadings).all()


def test_figures_are_the_real_ratings_of_what_was_picked(data):
    result = evaluate_asking(data, [2, 5], GROUPS)
    truth = ReplayedRooms.of(data, CompleteRaters.of(data), RandomGroups(n=150)).truth
    shares = []
    for group in truth:
        scores = {seat: dict(zip(data.items, own, strict=False)) for seat, own in enumerate(group)}
        pick = eh.aggregate(scores, scale=(0, 1), k=1)
        shares.append(list(pick.satisfaction.values()))
    # With nothing softened, asking everything is the plain decision on the real ratings.
    every, none, room = (
        result.row("asking everything"),
        result.row("no questions"),
        result.row("room", 5),
    )
    assert every.worst_off.mean == pytest.approx(np.min(shares, axis=1).mean(), abs=0.003)
    assert every.mean.mean == pytest.approx(np.mean(shares), abs=0.003)
    worst = [row.worst_off.mean for row in (none, room, every)]
    assert room.gap_closed.mean == pytest.approx((worst[1] - worst[0]) / (worst[2] - worst[0]))
    assert room.gap_closed.low < room.gap_closed.mean < room.gap_closed.high
    assert result.row("shuffled deck", 5).behind_room.low > 0
    assert result.deck_needs[2].mean < result.deck_needs[5].mean <= 14


def test_conditions_narrow_the_options(data):
    only = [f"dish{number:02}" for number in range(6)]
    assert evaluate_asking(data, 20, "random:size=2,n=20", Query(only=only)).options == 6


def test_the_command_prints_it_and_the_report_draws_it(cli, survey):
    asked = "evaluate", survey, "--ask", 3, "--groups", GROUPS, "--strategy", "balanced"
    code, out, _ = cli(*asked, "--report", "r.html")
    assert code == 0
    assert "not a study with live groups" in out
    assert "shuffled deck, 3" in out
    with open("r.html", encoding="utf-8") as report:  # noqa: PTH123
        page = report.read()
    assert page.count("Questions asked of each member") == 2
    assert page.index("Does asking help") < page.index("This is a replay") < page.index("Sampled")
    rows = json.loads(cli(*asked, "--json")[1])["asking"]["rows"]
    assert len({row["method"] for row in rows}) == 6


@pytest.mark.parametrize(
    ("ask", "groups", "message"),
    [
        (0, None, "from 1 to 100"),
        ("5", None, "from 1"),
        ([], None, "from 1"),
        (3, "random:size=60", "too few"),
    ],
)
def test_wrong_settings_are_refused(data, ask, groups, message):
    with pytest.raises(eh.InputError, match=message):
        eh.evaluate(data, ask=ask, groups=groups)


def test_sparse_data_and_amounts_are_refused_with_the_reason(cli, data):
    kept = np.random.default_rng(0).random(len(data.feedback)) < 0.3
    with pytest.raises(eh.InputError, match=r"too sparse.*40 people.*only \d rated"):
        eh.evaluate(replace(data, feedback=data.feedback.take(kept)), ask=5)
    code, _, err = cli("evaluate", "sample", "--ask", 5)
    assert (code, "--ask judges picks by real ratings" in err) == (2, True)


def test_on_jester_five_questions_close_most_of_the_gap_and_beat_a_poll(real):
    data = eh.read(real("jester5k") / "ratings.csv.gz", scale=(-10, 10))
    result = evaluate_asking(data, 5, "random:n=500")
    assert result.row("room", 5).gap_closed.mean > 0.7
    assert result.row("poll on the best rated", 5).behind_room.low > 0
