"""Our errors beside the peers', which `python -m studies.scorers peers` measures."""

import pytest

from evenhand.scorers import SCORERS
from tests.scorers.holdout import instrument_reviews, movielens_u1, predictions, rmse

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("spec", "surprise"),
    [("svd", 0.9516), ("user-knn:overlap=0,damping=0", 0.9647), ("user-knn", 0.9535)],
)
def test_rmse_on_movielens_is_within_a_hundredth_of_scikit_surprise(spec, surprise, real):
    train, held = movielens_u1(real("ml-100k"))
    assert (len(train.feedback), len(held)) == (80_000, 20_000)
    error = rmse(predictions(SCORERS.parse(spec).fit(train), held), held)
    assert error == pytest.approx(surprise, abs=0.01)


def test_efm_predicts_reviews_no_worse_than_cornacs(real):
    pytest.importorskip("vaderSentiment")
    train, held = instrument_reviews(real("instrument-reviews"))
    assert rmse(predictions(SCORERS.parse("efm").fit(train), held), held) < 0.9469 + 0.01
