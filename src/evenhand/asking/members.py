"""What a model knows of particular people before they answer."""

import numpy as np

from evenhand.asking.beliefs import MemberPriors
from evenhand.asking.prior import Prior, normal_scores, spread_over
from evenhand.core.arrays import Floats, Ints
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.groups import Groups
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.given import Given

_DRIFT = 0.02
"""The variance of keenness now around an earlier rating of the same item."""
_SCORER_SHARE = 0.5
"""Beside the member's ratings, how much the scorer's order of the items counts."""
_KNOWN_SPREAD = 0.12
"""Without ratings: the keenness that one standard deviation of a member's ranks is worth."""


def member_priors(preferences: Preferences, groups: Groups, prior: Prior) -> MemberPriors:
    """A row for each seat, from the member's history and from the scorer in the group's context.

    Only the scorer's order of the items is used, since scorers' utilities are on many scales.
    """
    users, data = groups.members, preferences.data
    stranger = MemberPriors.stranger(prior)
    mean, own, covariance = (part.repeat(len(users), axis=0) for part in vars(stranger).values())
    in_context = groups.context.repeat(groups.sizes) != UNIVERSAL
    if users.min() >= len(data.users) and not in_context.any():
        return MemberPriors(mean, own, covariance)
    people = preferences.people(users)
    seats = np.flatnonzero((people.lengths > 0) | in_context)
    contexts = preferences.contexts_used(groups)[seats]
    table, known, rows = preferences.utilities(users[seats], contexts)
    for seat, row in zip(seats.tolist(), rows.tolist(), strict=True):
        ranks = normal_scores(table[row])
        if not ranks.any():
            ranks = normal_scores(prior.mean)
        history = slice(people.offsets[seat], people.offsets[seat + 1])
        if data.kind != "rating":
            spread = _KNOWN_SPREAD if people.lengths[seat] else prior.mean.std()
            mean[seat] = prior.mean.mean() + spread_over(ranks, spread)
            continue
        rated, inverse = np.unique(people.item[history], return_inverse=True)
        totals = np.bincount(inverse, data.scale.utility(people.value[history]), len(rated))
        ratings = totals / np.bincount(inverse, minlength=len(rated))
        if isinstance(preferences.scorer, Given):  # It quotes the rating that suits the context.
            ratings = np.where(known[row, rated], table[row, rated], ratings)
        mean[seat], covariance[seat] = _given_ratings(prior, rated, ratings)
        ordered = mean[seat].mean() + spread_over(ranks, mean[seat].std())
        unrated = np.isin(np.arange(len(ranks)), rated, invert=True)
        mean[seat] += _SCORER_SHARE * (ordered - mean[seat]) * unrated
        trust = own[seat, rated] / (own[seat, rated] + _DRIFT)
        mean[seat, rated] += trust * (ratings - mean[seat, rated])
        own[seat, rated] *= 1 - trust
    return MemberPriors(mean.round(6), own, covariance.round(6))


def _given_ratings(prior: Prior, rated: Ints, ratings: Floats) -> tuple[Floats, Floats]:
    """Mean keenness for every item, and the covariance of the taste, after these ratings."""
    loadings = prior.loadings[:, rated]
    scaled = loadings / (prior.own[rated] + _DRIFT)
    covariance = np.linalg.inv(np.eye(len(loadings)) + scaled @ loadings.T)
    taste = covariance @ scaled @ (ratings - prior.mean[rated])
    return prior.mean + taste @ prior.loadings, covariance
