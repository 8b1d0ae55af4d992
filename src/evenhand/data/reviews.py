"""Opinions on features, mined from English review text.

A feature is a word that often ends a short phrase after "the" or the like, as in "the battery is".
Its sentiment is that of the clause around it, by VADER (Hutto and Gilbert 2014).
"""

from collections.abc import Container

import polars as pl

from evenhand.core.errors import import_extra

MOST_FEATURES = 60
_LEAST_REVIEWS = 2
_LEAST_SHARE_AS_SUBJECT = 0.025
_CLAUSE_END = r"[.!?;:()\n]+|,?\s(?:but|however|although|though|whereas|while|yet)\b"
_SUBJECT = (
    r"\b(?:the|its|their)\s+(?:[a-z]+\s+)?[a-z]{3,}\s+"
    r"(?:is|are|was|were|isn't|aren't|wasn't|seems?|feels?|felt|looks?)\b"
)
_SAYS_NOTHING = (
    "one ones thing things product products item items unit units other others only first last "
    "same rest time way reason fact result results truth bottom top end part parts that this "
    "these those they them which there what and but you review reviews reviewers point line "
    "itself issue feature picture difference side question here out use all two stuff idea day "
    "year years people"
)


def opinions_from(reviews: pl.Series, items: pl.Series, most: int = MOST_FEATURES) -> pl.DataFrame:
    """One row for each feature in each clause that has a sentiment.

    The columns are `review` (a position in `reviews`), `feature` and `sentiment` (-1 to 1).
    `items` says what each review is about: a word used of one item alone is no shared feature.
    """
    vader = import_extra("vaderSentiment.vaderSentiment", "reviews").SentimentIntensityAnalyzer()
    clauses = (
        pl.DataFrame({"clause": reviews.fill_null(""), "item": items})
        .with_row_index("review")
        .with_columns(pl.col("clause").str.replace_all(_CLAUSE_END, "\n").str.split("\n"))
        .explode("clause")
        # VADER's time grows with the square of a text's length.
        .with_columns(pl.col("clause").str.head(400))
    )
    lower = pl.col("clause").str.to_lowercase()
    words = clauses.with_columns(word=lower.str.extract_all("[a-z]+")).explode("word")
    subjects = clauses.with_columns(word=lower.str.extract_all(_SUBJECT)).explode("word")
    subjects = subjects.with_columns(pl.col("word").str.extract(r"([a-z]+)\s+\S+$")).drop_nulls()

    # "strings" and "string" are one feature, under the commoner form.
    forms = words.drop_nulls().group_by("word").len().sort("len", "word", descending=True)
    forms = forms.with_columns(feature=pl.col("word").first().over(_singular(pl.col("word"))))
    features = _features(subjects.join(forms, on="word"), forms, vader.lexicon, most)
    mentions = words.join(forms.join(features, on="feature"), on="word")
    mentions = mentions.select("review", "feature", "clause").unique()

    scores = {text: vader.polarity_scores(text)["compound"] for text in set(mentions["clause"])}
    sentiment = pl.Series([scores[text] for text in mentions["clause"]], dtype=pl.Float64)
    rated = mentions.select("review", "feature", sentiment=sentiment)
    return rated.filter(pl.col("sentiment") != 0).sort(pl.all())


def _singular(word: pl.Expr) -> pl.Expr:
    return word.str.replace(r"ies$", "y").str.replace(r"([^s])s$", "$1")


def _features(
    subjects: pl.DataFrame, forms: pl.DataFrame, emotive: Container[str], most: int
) -> pl.DataFrame:
    counts = subjects.group_by("feature").agg(pl.col("review", "item").n_unique())
    counts = counts.join(forms.group_by("feature").agg(pl.col("len").sum()), on="feature")
    frequent = counts.filter(
        pl.col("review") >= _LEAST_REVIEWS,
        pl.col("review") >= _LEAST_SHARE_AS_SUBJECT * pl.col("len"),
        pl.col("item") >= min(2, subjects["item"].n_unique()),
        ~pl.col("feature").is_in(_SAYS_NOTHING.split()),
    ).sort("review", "feature", descending=[True, False])
    neutral = [word for word in frequent["feature"] if word not in emotive]
    return pl.DataFrame({"feature": neutral[:most]}, {"feature": pl.String})
