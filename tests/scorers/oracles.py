"""The scorers' definitions in plain float64, one person and one item at a time."""

import numpy as np


def covers(data, context, other):
    return bool(data.contexts.covers(context, np.array([other]))[0])


def rows_of(data, user):
    rows = data.feedback.take(data.feedback.user == user)
    return list(zip(rows.item, rows.value, rows.context, strict=True))


def weights(data, contexts, situation, prior):
    """Shrink the mean of one indicator per row, from the universal context down."""
    chain = data.contexts.chain(situation.context) if situation.shrink else [situation.context]
    estimate = None
    for context in reversed(chain):
        inside = data.contexts.covers(context, np.array(contexts, dtype=int)).astype(float)
        if estimate is None:
            estimate = inside / max(inside.sum(), 1)
        elif inside.any():
            estimate = (inside + prior * estimate) / (inside.sum() + prior)
    return estimate / estimate.max() if estimate.any() else estimate


def cells(data, user, situation, prior):
    """Per item: the weighted sum of values, their weighted mean, and the highest weight."""
    rows = rows_of(data, user)
    total, mass, peak = np.zeros((3, len(data.items)))
    weighed = weights(data, [row[2] for row in rows], situation, prior)
    for (item, value, _), weight in zip(rows, weighed, strict=True):
        total[item] += weight * value
        mass[item] += weight
        peak[item] = max(peak[item], weight)
    return total, total / np.where(mass > 0, mass, np.inf), peak


def matrices(data, situation, prior):
    per_user = [cells(data, user, situation, prior) for user in range(len(data.users))]
    return np.array(per_user).transpose(1, 0, 2)


def taste(data, situation, prior):
    total, mean, peak = matrices(data, situation, prior)
    if data.kind == "rating":
        return peak * data.scale.utility(mean)
    usual = total.sum(axis=1) / np.maximum(peak.sum(axis=1), 1e-300)
    return np.log2(1 + total / np.maximum(usual, 1e-300)[:, None])


def relative(raw):
    return np.maximum(raw, 0) / np.maximum(raw.max(axis=1, keepdims=True), 1e-300)


def ease_weights(X, penalty):
    """One ridge regression for each item, on all the others."""
    B = np.zeros((X.shape[1], X.shape[1]))
    for item in range(len(B)):
        others = np.arange(len(B)) != item
        A = X[:, others]
        B[others, item] = np.linalg.solve(A.T @ A + penalty * np.eye(len(B) - 1), A.T @ X[:, item])
    return B


def nearest_cosines(X, neighbours, overlap):
    """Row i holds item i's highest positive cosines."""
    lengths = np.linalg.norm(X, axis=0)
    S = (X.T @ X / np.maximum(np.outer(lengths, lengths) + overlap, 1e-300)).round(12)
    np.fill_diagonal(S, 0)
    for row in S:
        row[np.argsort(-row, kind="stable")[neighbours:]] = 0
    return np.maximum(S, 0)


def item_means(data):
    rows, mean = data.feedback, data.feedback.value.mean()
    own = [rows.value[rows.item == item] for item in range(len(data.items))]
    return np.array([(values.sum() + 3 * mean) / (len(values) + 3) for values in own])


def leaning(data, user, situation, prior):
    rows, means = rows_of(data, user), item_means(data)
    weighed = weights(data, [row[2] for row in rows], situation, prior)
    return weighed @ [value - means[item] for item, value, _ in rows] / (weighed.sum() + 3)


def pearson(x, y, weight):
    if len(x) < 2:
        return 0.0
    (xx, xy), (_, yy) = np.cov(x, y, aweights=weight, ddof=0)
    return xy / np.sqrt(xx * yy) if min(xx, yy) > 1e-9 else 0.0


def als_vector(items, taste, penalty, confidence):
    c = 1 + confidence * taste
    return np.linalg.solve(
        items.T * c @ items + penalty * np.eye(items.shape[1]), items.T @ (c * (taste > 0))
    )
