"""A data set in external ids, to compare with what a test expects."""

import math

import pytest

from evenhand.core.errors import InputError
from evenhand.data.reader import read
from tests.conftest import BASE

TABLES = {
    "feedback": BASE,
    "choices": "group,members,item,rating,timestamp\ng,,a,5,9\n,3 | 1|3|new,z,2,3\n,2|1,b,,\n",
    "groups": "group,user\ng,2\ng,1\ng,2\nh,idle\n",
    "users": "user,Gender\n1,F\n2,M\n3,\n5,f\n6,F\n",
    "items": "item,title,genres,url\na,Alpha,x|y,http://a\nb,,y,\n",
    "tags": "item,tag\na,Funny\na,funny\nb,slow\n",
    "availability": "item,start,end\nb,5,\na,,3\na,7,9\n",
    "opinions": "user,item,feature,sentiment\n2,a,plot,-0.5\n1,a,Plot,1\n",
}


def number(value):
    return None if math.isnan(value) else float(value)


def rows(data, feedback=None):
    feedback = data.feedback if feedback is None else feedback
    return [
        (data.users[user], data.items[item], float(value))
        for user, item, value in zip(feedback.user, feedback.item, feedback.value, strict=True)
    ]


def situations(data):
    return [data.contexts.decode(context) for context in data.feedback.context]


def choices(data, log=None):
    log = data.choices if log is None else log
    return [
        ("|".join(data.users[user] for user in log.groups.members_of(row)), data.items[item])
        for row, item in enumerate(log.item)
    ]


def labels(attribute, ids):
    return {name: attribute[row] for row, name in enumerate(ids) if attribute[row]}


def everything(data):
    """All that a data set holds but its name and notices, in the order that it holds it."""
    log, windows, said = data.choices, data.availability, data.opinions
    return {
        "ids": (data.users.ids, data.items.ids, data.titles),
        "feedback": (data.kind, data.scale, rows(data), data.feedback.choice.tolist()),
        "times": [number(time) for time in (*data.feedback.time, *log.groups.time)],
        "contexts": (data.contexts, data.feedback.context.tolist(), log.groups.context.tolist()),
        "choices": (choices(data), [*map(number, log.rating)], log.chosen.tolist()),
        "groups": list(data.named_groups.items()),
        "users": {name: labels(each, data.users) for name, each in data.user_attributes.items()},
        "items": {name: labels(each, data.items) for name, each in data.item_attributes.items()},
        "tags": data.tags and labels(data.tags, data.items),
        "availability": windows and [column.tolist() for column in vars(windows).values()],
        "opinions": said and [list(column) for column in vars(said).values()],
    }


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)


def says(text, *parts):
    text = text if isinstance(text, str) else " ".join(text)
    for part in parts:
        assert part in text, text
