"""Scoring from a scorecard alone, and a table with every kind of column."""

import numpy as np
import pandas as pd

from factor_granule import make_loans


def plain(column):
    """A column as the scorecard's bounds and levels have it."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return column.astype(float if column.dtype.kind in "biuf" else object)


def matches(lines, values, side):
    """Whether each row (across) matches each line (down) on one side of a term."""
    value, kind = values[lines["feature" + side].iloc[0]], lines[["kind" + side]].to_numpy()
    if value.dtype == object:
        exact = np.array([value.isin(levels) for levels in lines["levels" + side]])
        other = kind == "unseen"
    else:
        low, high = (lines[[end + side]].to_numpy() for end in ("low", "high"))
        number = value.to_numpy()
        exact = (kind == "special") & (low == number)
        codes = [[float(it) for it in own] for own in lines["levels" + side]]
        other = np.array([~value.isin(it) for it in codes])
        other &= (kind == "interval") & (low <= number) & ((number < high) | (high == np.inf))
    known = np.where(exact.any(axis=0), exact, other)
    return np.where(value.isna(), kind == "missing", known)


def recompute(card, X, is_card=False):
    values = {name: plain(X[name]) for name in X}
    for name, parts in zip(card["feature"], card["parts"], strict=True):
        if parts and name not in values:
            values[name] = sum(weight * values[it].fillna(gap) for it, weight, gap in parts)
    totals = {}
    for (label, _), lines in card.groupby(["class", "term"], sort=False):
        found = np.ones((len(lines), len(X)), bool)
        for side in ("", "_2", "_3"):
            if lines.iloc[0].get("feature" + side):
                found &= matches(lines, values, side)
        assert set(found.sum(axis=0)) <= ({0, 1} if is_card else {1})
        totals[label] = totals.get(label, 0) + lines["score"].to_numpy() @ found
    return pd.DataFrame(totals)


def mixed_table(classes, rows=3000):
    X, _ = make_loans(rows, random_state=1)
    rng = np.random.default_rng(0)
    X["u"], X["v"] = rng.normal(size=(2, rows))
    X["flag"] = rng.random(rows) < 0.3
    X["wait"] = pd.to_timedelta(rng.integers(0, 900, rows), "h")
    X["town"] = [f"t{it}" for it in rng.zipf(1.6, rows) % 90]
    X["odd"] = rng.choice(["missing", "a, b", "unseen", "<b>"], rows)
    signal = 4 * np.sin(2 * (X["u"] + X["v"])) + X["flag"] + rng.logistic(size=rows) / 2
    X.loc[::17, "u"] = np.nan
    return X, pd.qcut(signal, classes, labels=False) * 10
