"""What a room's next question costs beside one plain recommendation for the same people."""

import numpy as np

import evenhand as eh
from benchmarks.harness import Row, interleaved
from tests.real_data import folder

MEMBERS, QUESTIONS, GROUPS = 8, 5, 10


def measure() -> list[Row]:
    data = eh.read(folder("jester5k") / "ratings.csv.gz", scale=(-10, 10))
    model, random = eh.fit(data), np.random.default_rng(0)
    people = random.choice(list(data.users), (GROUPS, MEMBERS), replace=False).tolist()
    said = random.integers(1, 6, (MEMBERS, len(data.items))).tolist()

    def opened(group):
        room = model.room(questions=10)
        for name in group:
            room.join(name)
        return room

    def play():
        """Opening the room and seating its members is counted too."""
        rooms = [opened(group) for group in people]
        for room in rooms:
            for seat, name in [*enumerate(room.members)] * QUESTIONS:
                if (item := room.question(name)) is not None:
                    room.answer(name, item, said[seat][data.items.find(item)])
        return rooms

    def rebuild():
        rooms = [opened(group) for group in people]
        for room, earlier in zip(rooms, played, strict=True):
            for name in room.members:
                for item, value in earlier.answers(name).items():
                    room.answer(name, item, value)
        return [room.question(room.members[0]) for room in rooms]

    def recommend():
        return [model.recommend(group).case.listed for group in people]

    played = play()
    asked = sum(len(room.answers(name)) for room in played for name in room.members)
    assert rebuild() == [room.question(room.members[0]) for room in played]
    assert all(len(items) == 5 for items in recommend())
    live, rebuilt, plain = interleaved(play, rebuild, recommend, rounds=9)
    against, note = (
        "One plain recommendation for them",
        "Jester, known members; against the bare list",
    )
    return [
        Row(
            "A room's next question and its answer, 8 members and 100 options",
            against,
            live / asked,
            plain / GROUPS,
            at_most=2,
            note=note,
        ),
        Row(
            "The same after rebuilding the room from its 40 answers",
            against,
            rebuilt / GROUPS,
            plain / GROUPS,
            note=note,
        ),
    ]
