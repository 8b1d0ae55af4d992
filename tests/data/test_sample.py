import numpy as np
import pytest

from evenhand.core.errors import InputError
from evenhand.data.reader import read
from evenhand.data.sample import sample, sample_tables
from evenhand.data.writing import write_table
from tests.data.plain import everything


@pytest.fixture(scope="module")
def data():
    return read("sample")


def minutes(data, name):
    own = data.feedback.take(data.feedback.user == data.users.find(name))
    return np.bincount(own.item, own.value, len(data.items))


def test_what_it_holds(data):
    assert (data.generated, data.kind, data.notices) == (True, "amount", ())
    sizes = map(len, (data.users, data.items, data.feedback, data.choices))
    assert tuple(sizes) == (300, 40, 36_000, 3000)
    assert data.named_groups["maple-street"] == ("ana", "bo", "cy", "dee")
    assert [*data.user_attributes, *data.item_attributes] == ["age", "gender", "genre", "provider"]


def test_the_first_household_disagrees(data):
    favourites = {minutes(data, name).argmax() for name in data.named_groups["maple-street"]}
    assert len(favourites) == 4


def test_nobody_watches_a_channel_that_is_off_air(data):
    on_air = data.availability.at(data.feedback.time, len(data.items))
    assert not on_air.all()
    assert on_air[np.arange(len(on_air)), data.feedback.item].all()


def test_some_usually_get_their_way(data):
    alone = data.feedback.take(data.feedback.choice < 0)
    groups = data.choices.groups

    def got_their_way(name):
        user = data.users.find(name)
        top = np.argsort(-np.bincount(alone.item[alone.user == user]))[:3]
        return np.isin(data.choices.item[groups.owners[groups.members == user]], top).mean()

    assert got_their_way("ana") > 2 * got_their_way("dee")


def test_tables_read_back_as_the_same_data_and_the_seed_decides(tmp_path):
    for name, table in sample_tables(users=20, items=45).items():
        write_table(table, tmp_path / f"{name}.csv")
    assert everything(read(tmp_path)) == everything(sample(users=20, items=45))
    assert everything(read(tmp_path)) != everything(sample(users=20, items=45, seed=1))


@pytest.mark.parametrize("users", [4, 5, 10])
def test_small_sizes(users):
    small = sample(users, 2, viewings=600, events=100)
    assert (len(small.users), len(small.feedback), len(small.choices)) == (users, 600, 100)
    with pytest.raises(InputError):
        sample(users, 2, viewings=10, events=10)
