"""Replay rooms on complete real ratings: python -m studies.asking [tune]

Half of the people are held out, by a hash of their id, and only they are reported on. `tune`
drops them first, and splits the rest again.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np

import evenhand as eh
from evenhand.asking.beliefs import TUNING
from evenhand.evaluation.asking import (
    evaluate_asking,
)
from evenhand.evaluation.complete_raters import CompleteRaters
from evenhand.evaluation.replay import ReplayedRooms, as_answers
from evenhand.splitting.sampling import RandomGroups
from studies.markdown import section
from tests.real_data import folder

TUNE = sys.argv[1:] == ["tune"]
SEED = int(TUNE)
SURVEYS = ("music", "films", "interests")


@cache
def read(name):
    if name == "jester":
        data = eh.read(folder("jester5k") / "ratings.csv.gz", scale=(-10, 10))
    else:
        data = eh.read(folder("young-people-survey") / f"{name}.csv")
    return CompleteRaters.of(data).training if TUNE else data


@cache
def replay_of(name, size=4, groups=2000):
    raters = CompleteRaters.of(read(name), seed=SEED)
    return ReplayedRooms.of(read(name), raters, RandomGroups(size=size, n=groups), SEED)


def settings():
    jester = replay_of("jester")
    yield "Jester, model", jester
    yield "Jester, 20 options from nothing", jester.from_nothing(20)
    yield "Music, from nothing", replay_of("music").from_nothing()


def shown(estimate, form=".3f"):
    return f"{estimate.mean:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def headline():
    result = evaluate_asking(read("jester"), [3, 5, 10], RandomGroups(n=4000), seed=SEED)
    print(result.description, "\n")
    rows = (
        (
            row.method,
            row.questions,
            f"{row.asked:.1f}",
            *map(shown, (row.worst_off, row.mean)),
            shown(row.gap_closed, ".0%"),
            row.behind_room and shown(row.behind_room, "+.3f"),
        )
        for row in result.rows
        if row.questions != 1
    )
    headers = "Method", "At most", "Asked", "Worst-off", "Mean", "Gap closed", "Room's lead"
    section("Jester, 100 options", headers, rows)
    needs = ((count, shown(each, ".0f")) for count, each in result.deck_needs.items())
    section("A shuffled deck", ["The room's questions", "The deck needs"], needs)
    replay = replay_of("jester", groups=4000)
    ideal = (replay.truth / replay.truth.max(axis=2, keepdims=True)).min(axis=1).max(axis=1)
    print(f"The best pick by the exact ratings: {shown(replay.overlap.mean(ideal))}\n")


def conditions():
    jester = replay_of("jester")
    noise = np.random.default_rng(0).normal(0, 0.12, jester.truth.shape)
    yield "Jester", replay_of("jester", groups=4000), True
    yield "Jester, 20 options from nothing", replay_of("jester", groups=4000).from_nothing(20), True
    yield "Jester from nothing", jester.from_nothing(), True
    yield "Jester, pairs", replay_of("jester", 2), True
    yield "Jester, groups of 8", replay_of("jester", 8, 1000), True
    yield "Jester, noisy answers", replace(jester, answers=as_answers(jester.truth + noise)), True
    yield "Jester, one after another", jester, False
    yield "Jester, 20 from nothing, one after another", jester.from_nothing(20), False
    for name in SURVEYS:
        yield name.capitalize(), replay_of(name), True
        yield f"{name.capitalize()} from nothing", replay_of(name).from_nothing(), True


def condition_row(label, replay, in_turn):
    none, every = replay.poll(0), replay.poll(replay.truth.shape[2])
    five, ten = (replay.room(count, in_turn) for count in (5, 10))
    overlap = replay.overlap
    return (
        label,
        *(f"{np.nanmean(each.worst_off):.3f}" for each in (none, every)),
        *(shown(overlap.mean(each.worst_off)) for each in (five, ten)),
        f"{ten.asked.mean():.1f}",
        shown(replay.ratio(ten.worst_off, every.worst_off), ".1%"),
        shown(overlap.difference(five.worst_off - replay.poll(5).worst_off), "+.3f"),
        " / ".join(f"{np.nanmean(each.mean):.3f}" for each in (none, replay.room(1), five, ten)),
    )


def exaggeration():
    ways = {
        "1 or 5, split at the middle": lambda said, share: np.where(said > 3, 5, 1),
        "5 for favourites, else 1": lambda said, share: np.where(share >= 0.8, 5, 1),
        "One lower, except 5s": lambda said, share: np.where(said < 5, np.maximum(said - 1, 1), 5),
    }
    for label, replay in settings():
        rooms, _, _ = replay.truth.shape
        liar = np.arange(rooms), np.arange(rooms) % 4
        share = replay.truth[liar] / np.maximum(replay.truth[liar].max(axis=1, keepdims=True), 1e-9)
        both = replay, replace(replay, tuning=TUNING._replace(softening=0.0))
        honest = [each.room(10) for each in both]
        cost = replay.overlap.difference(honest[0].worst_off - honest[1].worst_off)
        print(f"<!-- {label}: softening changes honest groups by {shown(cost, '+.3f')} -->")
        for way, distort in ways.items():
            answers = replay.answers.copy()
            answers[liar] = distort(answers[liar], share)
            cells = []
            for each, before in zip(both, honest, strict=True):
                after = replace(each, answers=answers).room(10)
                gain = (after.satisfaction - before.satisfaction)[liar]
                changes = gain, after.worst_off - before.worst_off
                cells.append([replay.overlap.difference(change) for change in changes])
            defended, plain = cells
            yield (
                label,
                way,
                *(shown(e, "+.3f") for e in defended),
                *(f"{e.mean:+.3f}" for e in plain),
            )


def order():
    for label, replay in settings():
        cells = []
        for in_turn, count in ((True, 5), (True, 10), (False, 5), (False, 10)):
            served = replay.room(count, in_turn).satisfaction
            cells.append(shown(replay.overlap.difference(served[:, -1] - served[:, 0]), "+.3f"))
        yield label, *cells


def calibration():
    for label, replay in settings():
        lowest = replay.answers.min(axis=1)
        played = [replay.room(count) for count in (1, 3, 5, 10)]
        claimed = np.concatenate([each.sureness for each in played])
        rooms = np.arange(len(lowest))
        stood = np.concatenate([lowest[rooms, p.picks] == lowest.max(axis=1) for p in played])
        bands = np.digitize(claimed, [0.25, 0.5, 0.75, 0.9])
        cells = (
            f"{claimed[bands == b].mean():.0%} / {stood[bands == b].mean():.0%}" for b in range(5)
        )
        yield label, *cells


def known_members(scorer, groups=500, known=10):
    """Through the public room, with a model that has a few ratings of each held-out person."""
    data, replay = read("jester"), replay_of("jester", groups=groups)
    raters, rows = CompleteRaters.of(data, seed=SEED), data.feedback
    lots = np.random.default_rng(0).random((len(data.users), len(data.items))).argsort().argsort()
    kept = ~np.isin(rows.user, raters.people) | (lots[rows.user, rows.item] < known)
    model = eh.fit(replace(data, feedback=rows.take(kept)), scorer)
    members = replay.groups.members.reshape(-1, 4)
    truths = raters.truth[raters.people.searchsorted(members)]

    def worst_off(group, truth, guest, questions):
        room, said = model.room(questions=max(questions, 1), seen="keep"), as_answers(truth)
        for user in group:
            room.join(data.users[user], guest=guest)
        for seat, name in [*enumerate(room.members)] * questions:
            if (item := room.question(name)) is not None:
                room.answer(name, item, said[seat, data.items.find(item)])
        return (truth[:, room.decide().case.listed[0]] / truth.max(axis=1)).min()

    cells = []
    for questions in (0, 5):
        own, strangers = (
            np.array(
                [worst_off(*pair, guest, questions) for pair in zip(members, truths, strict=True)]
            )
            for guest in (False, True)
        )
        cells += f"{own.mean():.3f}", shown(replay.overlap.difference(own - strangers), "+.3f")
    return model.scorer.name, *cells


def tuning():
    replays = [replay for _, replay in settings()]
    changes = [{}] + [{k: v * by} for k, v in TUNING._asdict().items() for by in (0.5, 2)]
    for change in changes:
        tuned = [replace(replay, tuning=TUNING._replace(**change)) for replay in replays]
        played = [replay.room(count) for replay in tuned for count in (5, 10)]
        yield change, *(f"{np.nanmean(p.worst_off):.3f} in {p.asked.mean():.1f}" for p in played)


def main():
    if TUNE:
        columns = [f"{label}, {count}" for label, _ in settings() for count in (5, 10)]
        return section("Each constant halved and doubled", ["Change", *columns], tuning())
    headline()
    headers = "Setting", "None", "All", "Up to 5", "Up to 10", "Asked of 10", "10 over all"
    headers += "Lead over a poll of 5", "Mean at 0 / 1 / 5 / 10"
    section("Other settings", headers, (condition_row(*each) for each in conditions()))
    headers = (
        "Setting",
        "One member answers",
        "Their gain",
        "Worst-off",
        "Unsoftened gain",
        "Worst-off",
    )
    section("Exaggeration", headers, list(exaggeration()))
    headers = (
        "Setting",
        "In turn, 5",
        "In turn, 10",
        "One after another, 5",
        "One after another, 10",
    )
    section("What the last member gets over the first", headers, order())
    headers = "Setting", "Under 25%", "25 to 50%", "50 to 75%", "75 to 90%", "Over 90%"
    section("Sureness: claimed / true", headers, calibration())
    headers = "Scorer", "No questions", "Over strangers", "Up to 5", "Over strangers"
    return section(
        "Members with 10 known ratings", headers, map(known_members, ("auto", "ease", "svd"))
    )


if __name__ == "__main__":
    main()
