import numpy as np
import pytest

from evenhand.core.builder import DatasetBuilder

CAMPS = {"action": range(6), "romance": range(6, 12)}


@pytest.fixture(scope="session")
def films():
    """Twelve films in two genres, and 120 people who each love one genre and rated most films."""
    rng = np.random.default_rng(0)
    titles = [f"film{number:02}" for number in range(12)]
    about = [{"genre": "action" if n < 6 else "romance", "minutes": 80 + 5 * n} for n in range(12)]
    rows = [
        (f"p{person}", title, np.clip(round(3 + liking + 0.5 * rng.normal()), 1, 5))
        for person in range(120)
        for number, title in enumerate(titles)
        for liking in [(1.3 if (number < 6) == (person % 2 == 0) else -1.3) + 0.6 * (number == 3)]
        if rng.random() < 0.8
    ]
    rows += [("fan", "film00", 5), ("fan", "film01", 5), ("fan", "film06", 1)]
    rows += [("softie", "film00", 1), ("softie", "film06", 5), ("softie", "film07", 5)]
    builder = DatasetBuilder(name="films").add_items(titles, attributes=about)
    builder.add_feedback(*map(list, zip(*rows, strict=True)))
    return builder.add_users(["kid"], limits=[["minutes<100"]]).build()
