"""Another system's output: a table of user, item, rating and prediction."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.auditing.means import Means
from evenhand.auditing.providers import Exposure
from evenhand.auditing.rating_errors import Predicted
from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.feedback import Scale
from evenhand.core.ids import Vocabulary, as_id
from evenhand.data.table_reader import read_table
from evenhand.metrics.outcome import discounts, ratio
from evenhand.tables.source import TableLike
from evenhand.tables.table import Conventions

_LARGEST = 1e12


@dataclass(frozen=True, eq=False)
class ExternalPredictions:
    rows: Predicted
    """Each user's rows together, the highest prediction first."""
    users: Ints
    """For everyone in the data or the table, their index in the data, or -1."""
    items: Ints
    """The same for the table's items."""
    liked: Bools
    notices: tuple[str, ...]

    @classmethod
    def read(
        cls,
        source: TableLike,
        data: Dataset,
        columns: Mapping[str, str] | None,
        conventions: Conventions | None,
    ) -> "ExternalPredictions":
        roles = ["user", "item", "rating", "prediction"]
        said = dict(columns or {})
        said |= {role: said[key] for role in roles if (key := f"predictions.{role}") in said}
        frame, notices = read_table(
            source, roles, name="predictions", columns=said, conventions=conventions
        )
        if not len(frame):
            raise InputError(
                "The predictions have no row with a user, item, rating and prediction."
            )
        rating, prediction = frame["rating"].to_numpy(), frame["prediction"].to_numpy()
        if max(np.abs(rating).max(), np.abs(prediction).max()) > _LARGEST:
            raise InputError(
                f"The predictions hold a number beyond {_LARGEST:g}. Leave its row out."
            )

        def coded(role: str, known: Vocabulary, more: tuple[str, ...]) -> tuple[Ints, Ints]:
            written = frame[role].unique()
            ids = Vocabulary.of([*more, *map(as_id, written)])
            codes = frame[role].replace_strict(written, ids.find_all(map(as_id, written)))
            return codes.to_numpy().astype(np.int32), known.find_all(ids)

        user, users = coded("user", data.users, data.users.ids)
        item, items = coded("item", data.items, ())
        if (users[user] < 0).all():
            raise InputError(
                f"None of the users in the predictions is in {data.name}, which supplies their "
                "attributes. Check that both write ids alike."
            )
        if strangers := int((users < 0).sum()):
            notices.append(f"Users in the predictions that {data.name} lacks: {strangers:,}.")
        order = np.lexsort((rating, item, -prediction, user))
        rows = Predicted(user[order], item[order], rating[order], prediction[order])
        return cls(rows, users, items, _scale(data, rating).likes(rows.rating), tuple(notices))

    def ranking(self, k: int) -> Means:
        """Each person's rated items, ranked by prediction. Equal predictions share their ranks."""
        rows, people = self.rows, len(self.users)
        worth = np.append(discounts(k), 0.0)
        opens = (np.diff(rows.user, prepend=-1) != 0) | (np.diff(rows.prediction, prepend=0) != 0)
        tie = np.cumsum(opens) - 1
        places = np.minimum(self._places, k)

        def found(gains: Floats) -> Floats:
            shared = (np.bincount(tie, gains) / np.bincount(tie))[tie]
            return np.asarray(np.bincount(rows.user, shared * self.liked, people))

        likes = np.bincount(rows.user[self.liked], minlength=people)
        ideal = np.append(0, np.cumsum(worth))[np.minimum(likes, k)]
        values = {"ndcg": ratio(found(worth[places]), ideal)}
        # Of the likes that k places can hold, or a perfect system would fail those with many.
        values["recall"] = ratio(found(1.0 * (places < k)), np.minimum(likes, k))
        return Means.of(np.arange(people), values)

    def exposure(self, k: int) -> Exposure:
        places, rows = self._places, self.rows
        top = places < k
        exposure = np.bincount(rows.item[top], discounts(k)[places[top]], len(self.items))
        likes = np.bincount(rows.item[self.liked], minlength=len(self.items))
        return Exposure(1.0 * exposure, 1.0 * likes)

    @property
    def _places(self) -> Ints:
        user = self.rows.user
        return np.arange(len(user)) - offsets_of(np.bincount(user))[user]


def _scale(data: Dataset, ratings: Floats) -> Scale:
    low, high = float(ratings.min()), float(ratings.max())
    if data.kind == "rating" and data.scale.low <= low and high <= data.scale.high:
        return data.scale
    return Scale.usual(low, high) or Scale(low, high if high > low else low + 1)
