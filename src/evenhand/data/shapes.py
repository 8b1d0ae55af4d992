"""The tables of a data set, the roles of their columns, and the usual headers of each role."""

from functools import partial

from evenhand.core.errors import setting
from evenhand.tables.columns import Role, Shape

ROLES = {
    "user": Role(
        "user uid viewer person member customer listener student reviewer respondent participant "
        "rater account profile panelist panellist",
        weak="name who yourname",
        is_id=True,
    ),
    "item": Role(
        "item iid movie film channel artist product song track book restaurant recipe dish "
        "programme program show game place venue business asin isbn",
        weak="title",
        is_id=True,
    ),
    "rating": Role(
        "rating ratings score stars star grade vote overall overallrating",
        weak="bookrating userrating myrating yourrating",
        numeric=True,
    ),
    "amount": Role(
        "amount duration minutes mins seconds hours plays playcount listens count views quantity "
        "watchtime minuteswatched minswatched",
        weak="weight",
        numeric=True,
    ),
    "timestamp": Role(
        "timestamp datetime ts ratedat watchedat viewedat playedat createdat unixtime",
        weak="date at when start starttime startedat time",
        numeric=True,
    ),
    "session": Role("session", is_id=True),
    "members": Role("members users people viewers participants"),
    "group": Role("group gid household team family", is_id=True),
    "title": Role("title movietitle itemtitle", weak="name"),
    "tag": Role("tag tags keyword keywords"),
    "start": Role("start starts starttime startdate from begin availablefrom", numeric=True),
    "end": Role("end ends endtime enddate to until stop availableuntil", numeric=True),
    "feature": Role("feature aspect criterion"),
    "sentiment": Role("sentiment polarity", numeric=True),
    "limits": Role("limits"),
    "candidates": Role("candidates negatives"),
    "score": Role(
        "scores prediction predicted pred estimate est", weak="rating value", numeric=True
    ),
    "prediction": Role("prediction predicted predictedrating pred estimate est", numeric=True),
}

_ROW_LABELS = "id index column1 unnamed0"

shape = partial(Shape, vocabulary=ROLES)

FEEDBACK = shape(
    "feedback",
    ("user", "item"),
    ("rating", "amount", "timestamp", "session"),
    rivals=("rating", "amount"),
    positional=("user", "item", "rating", "timestamp"),
    main=True,
    advice=(
        f" If it is a survey, with a row for each person, set {setting('layout', 'survey')}, and "
        f"for answers in words {setting('values', {'WORD': 'NUMBER'})}."
    ),
)
SHAPES = {
    each.name: each
    for each in (
        FEEDBACK,
        shape("choices", ("item", "members|group"), ("rating", "timestamp", "candidates")),
        shape("groups", ("group", "user|members")),
        shape("users", ("user",), ("limits",), also={"user": "id"}),
        shape("items", ("item",), ("title",), also={"item": "id name"}),
        shape("tags", ("item", "tag"), ("timestamp",)),
        shape("availability", ("item", "start", "end")),
        shape("opinions", ("user", "item", "feature", "sentiment"), also={"sentiment": "score"}),
        shape("scores", ("user", "item", "score")),
        shape("user_vectors", ("user",), also={"user": _ROW_LABELS}),
        shape("item_vectors", ("item",), also={"item": _ROW_LABELS}),
    )
}
