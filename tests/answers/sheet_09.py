import math
from functools import cache

import numpy as np

import hedgelab as hl

from . import right, wrong

NAN = np.nan


@wrong("moving_average_expert", "still uses the value", kind="current-round")
def _(series, k):
    return [series[t - k + 1 : t + 1].mean() if t >= k else NAN for t in range(len(series))]


@wrong("moving_average_expert", "k + 1 values", kind="off-by-one")
def _(series, k):
    return [series[t - k : t + 1].mean() if t >= k else NAN for t in range(len(series))]


@wrong("moving_average_expert", "must sit out")
def _(series, k):
    return [NAN] + [series[:t][-k:].mean() for t in range(1, len(series))]


@wrong("moving_average_expert", "a row late", kind="off-by-one")
def _(series, k):
    return [series[t - k : t].mean() if t > k else NAN for t in range(len(series))]


@right("moving_average_expert")
def _(series, k):
    total = np.append(0, series.cumsum())[:-1]
    return np.append([NAN] * k, (total[k:] - total[:-k]) / k)[: len(series)]


@wrong("blend_of_the_awake", "awake underflow", kind="underflow")
def _(totals, eta, forecasts):
    awake = ~np.isnan(forecasts)
    p = hl.softmin(eta * totals)[awake]
    return p @ forecasts[awake] / p.sum()


@wrong("blend_of_the_awake", "keep their weight", kind="normalisation")
def _(totals, eta, forecasts):
    return hl.softmin(eta * totals) @ np.nan_to_num(forecasts)


@wrong("blend_of_the_awake", "NaN has spread", kind="nan")
def _(totals, eta, forecasts):
    return hl.softmin(eta * np.where(np.isnan(forecasts), np.inf, totals)) @ forecasts


@wrong("blend_of_the_awake", "sign", kind="sign")
def _(totals, eta, forecasts):
    awake = ~np.isnan(forecasts)
    return hl.softmin(-eta * totals[awake]) @ forecasts[awake]


@right("blend_of_the_awake")
def _(totals, eta, forecasts):
    pairs = [(L, f) for L, f in zip(totals, forecasts, strict=True) if not math.isnan(f)]
    weights = [math.exp(eta * (min(pairs)[0] - L)) for L, _ in pairs]
    return np.average([f for _, f in pairs], weights=weights)


@wrong("scale_by_the_past", "in the future")
def _(losses):
    return (losses - losses.min(axis=1)[:, None]) / np.ptp(losses, axis=1).max()


@wrong("scale_by_the_past", "its own spread")
def _(losses):
    return [(l - l.min()) / (np.ptp(l) or 1) for l in losses]


@wrong("scale_by_the_past", "0 / 0", kind="nan")
def _(losses):
    S = np.maximum.accumulate(np.ptp(losses, axis=1))
    return (losses - losses.min(axis=1)[:, None]) / S[:, None]


@wrong("scale_by_the_past", "modifies its input", kind="modifies-input")
def _(losses):
    losses -= losses.min(axis=1, keepdims=True)
    return losses / np.maximum.accumulate(losses.max(axis=1)).clip(1e-300)[:, None]


@wrong("scale_by_the_past", "below 1")
def _(losses):
    S = np.maximum(np.maximum.accumulate(np.ptp(losses, axis=1)), 1)
    return ((losses.T - losses.min(axis=1)) / S).T


@right("scale_by_the_past")
def _(losses):
    widest, rows = 0, []
    for row in losses.tolist():
        widest = max(widest, max(row) - min(row))
        rows.append([(l - min(row)) / widest if widest else 0 for l in row])
    return rows


@wrong("best_fixed_blend", "must lie in [0, 1]")
def _(a, b, y):
    return np.linalg.lstsq((a - b)[:, None], y - b)[0][0]


@wrong("best_fixed_blend", "second expert")
def _(a, b, y):
    return np.clip((b - a) @ (y - a) / ((b - a) @ (b - a)), 0, 1)


@wrong("best_fixed_blend", "move together")
def _(a, b, y):
    first, second = 1 / np.mean((a - y) ** 2), 1 / np.mean((b - y) ** 2)
    return first / (first + second)


@right("best_fixed_blend")
def _(a, b, y):
    costs = [sum((u * a + (1 - u) * b - y) ** 2) for u in (0, 0.5, 1)]
    square, linear, _ = np.polyfit([0, 0.5, 1], costs, 2)
    return min(1, max(0, -linear / (2 * square)))


@wrong("pinball_tangent_losses", "swapped")
def _(p, forecasts, y, tau):
    return (tau if p @ forecasts > y else tau - 1) * (forecasts - p @ forecasts)


@wrong("pinball_tangent_losses", "one slope")
def _(p, forecasts, y, tau):
    return np.where(forecasts > y, 1 - tau, -tau) * (forecasts - p @ forecasts)


@wrong("pinball_tangent_losses", "negative", kind="sign")
def _(p, forecasts, y, tau):
    return (1 - tau if p @ forecasts > y else tau) * (forecasts - p @ forecasts)


@wrong("pinball_tangent_losses", "own losses")
def _(p, forecasts, y, tau):
    return np.maximum(tau * (y - forecasts), (1 - tau) * (forecasts - y))


@wrong("pinball_tangent_losses", "from the outcome")
def _(p, forecasts, y, tau):
    return (-tau if p @ forecasts < y else 1 - tau) * (forecasts - y)


@wrong("pinball_tangent_losses", "Subtract the blend")
def _(p, forecasts, y, tau):
    return (-tau if p @ forecasts < y else 1 - tau) * forecasts


@right("pinball_tangent_losses")
def _(p, forecasts, y, tau):
    blend = np.average(forecasts, weights=p)
    cost = max(tau * (y - blend), (1 - tau) * (blend - y))
    return [cost / (blend - y) * (f - blend) for f in forecasts]


@wrong("average_beats_hedge", "weights stay even")
def _(T):
    return [[1, -1]] * T


@wrong("average_beats_hedge", "too good")
def _(T):
    return [[0.5, -1]] * T


@wrong("average_beats_hedge", "never cancel")
def _(T):
    return [[0.9, 1]] * T


@wrong("average_beats_hedge", "must lie in")
def _(T):
    return [[2, -3]] * T


@wrong("average_beats_hedge", "settle on one expert")
def _(T):
    return (1 - 0.1 * hl.games.ftl_trap(T)) * [1, -1]


@right("average_beats_hedge")
def _(T):
    return [[(-1) ** t, -0.9 * (-1) ** t] for t in range(T)]


def second_weight(n, eta, alpha):
    """The weight on expert 2 in each round, from the start."""
    return hl.play(hl.FixedShare(eta, alpha), [[0, 1]] * n + [[1, 0]] * (n + 2)).weights[:, 1]


@wrong("rounds_to_forgive", "one too many", kind="off-by-one")
def _(n, eta, alpha):
    return np.argmax(second_weight(n, eta, alpha)[n:] > 0.5) + 1


@wrong("rounds_to_forgive", "from the switch")
def _(n, eta, alpha):
    return np.argmax(second_weight(n, eta, alpha) > 0.5)


@wrong("rounds_to_forgive", "share of 2 alpha")
def _(n, eta, alpha):
    p, t = 0.5, 0
    while t < n or p <= 0.5:
        w = p * math.exp(-eta if t < n else eta)
        v = w / (w + 1 - p)
        p, t = (1 - alpha) * v + alpha * (1 - v), t + 1
    return t - n


@right("rounds_to_forgive")
def _(n, eta, alpha):
    return np.argmax(second_weight(n, eta, alpha)[n:] > 0.5)


def by_stretches(losses, stretches):
    @cache
    def rest(start, left):
        whole = losses[start:].sum(axis=0).min()
        cuts = range(start + 1, len(losses)) if left > 1 else []
        return min([whole, *(losses[start:c].sum(axis=0).min() + rest(c, left - 1) for c in cuts)])

    return rest(0, stretches)


@wrong("best_switching_total", "too few", kind="off-by-one")
def _(losses, k):
    return by_stretches(losses, k)


@wrong("best_switching_total", "every round", kind="per-round-best")
def _(losses, k):
    return sum(min(row) for row in losses)


@wrong("best_switching_total", "evenly spaced")
def _(losses, k):
    return sum(min(part.sum(axis=0)) for part in np.array_split(losses, k + 1))


@wrong("best_switching_total", "already has this round")
def _(losses, k):
    best = np.zeros((k + 1, losses.shape[1]))
    for l in losses:
        best[0] += l
        for s in range(1, k + 1):
            best[s] = np.minimum(best[s], best[s - 1].min()) + l
    return best.min()


@wrong("best_switching_total", "row -1")
def _(losses, k):
    best = np.zeros((k + 1, losses.shape[1]))
    for l in losses:
        for s in reversed(range(k + 1)):
            best[s] = np.minimum(best[s], best[s - 1].min()) + l
    return best.min()


@right("best_switching_total")
def _(losses, k):
    return by_stretches(losses, k + 1)


@right("price_of_a_delay")
def _():
    return "A H G E B D"


@wrong("price_of_a_delay", "false")
def _():
    return "C E H B A D"


@wrong("price_of_a_delay", "false")
def _():
    return "G E H B F D"


@wrong("price_of_a_delay", "B")
def _():
    return "G E B H A D"


@right("undo_the_scaling")
def _():
    return "B", {"losses": [[0, 0.2, 0.1], [1, 0, 1], [0.5, 0.5, 0.5]]}


@wrong("undo_the_scaling", "holds")
def _():
    return "C", {"losses": [[0.1, 0], [0, 1]]}


@wrong("undo_the_scaling", "holds")
def _():
    return "A", {"losses": [[0.1, 0], [0, 1]]}


@wrong("undo_the_scaling", "does not break")
def _():
    return "B", {"losses": [[1, 0], [0, 1], [0, 1]]}


@right("fixed_share_on_a_stretch")
def _():
    return ["M + n * eta / 8", "-(log(P) + n * log(1 - alpha)) / eta + n * eta / 8"]


@wrong("fixed_share_on_a_stretch", "false")
def _():
    return ["M", "-(log(P) + n * log(1 - alpha)) / eta"]


@wrong("fixed_share_on_a_stretch", "false")
def _():
    return ["M + n * eta / 8", "-log(P) / eta + n * eta / 8"]


@wrong("fixed_share_on_a_stretch", "false")
def _():
    return ["M + n * eta / 8", "-n * log(1 - alpha) / eta + n * eta / 8"]


@wrong("fixed_share_on_a_stretch", "too loose")
def _():
    return ["M + n * eta / 2", "-(log(P) + n * log(1 - alpha)) / eta + n * eta / 2"]


def by_totals(losses, etas, first=lambda t: range(t + 1), stake=lambda eta: eta, sign=1):
    """Each copy's scores as differences of running totals."""
    R, V, weights = [0 * losses[0]], [0 * losses[0]], []
    for t, l in enumerate(losses):
        w = sum(
            stake(eta) * np.exp(eta * (R[t] - R[s]) - eta**2 * (V[t] - V[s]))
            for s in first(t)
            for eta in etas
        )
        weights.append(w / w.sum())
        r = sign * (weights[t] @ l - l)
        R.append(R[t] + r)
        V.append(V[t] + r**2)
    return weights


@right("weights_of_waking_copies")
def _(losses, etas):
    return by_totals(losses, etas)


@wrong("weights_of_waking_copies", "plain Squint")
def _(losses, etas):
    return by_totals(losses, etas, first=lambda t: [0])


@wrong("weights_of_waking_copies", "newest copy gets no weight", kind="off-by-one")
def _(losses, etas):
    return by_totals(losses, etas, first=lambda t: range(t or 1))


@wrong("weights_of_waking_copies", "not woken yet")
def _(losses, etas):
    return by_totals(losses, etas, first=lambda t: [min(s, t) for s in range(len(losses))])


@wrong("weights_of_waking_copies", "fraction eta")
def _(losses, etas):
    return by_totals(losses, etas, stake=lambda eta: 1)


@wrong("weights_of_waking_copies", "wrong sign", kind="sign")
def _(losses, etas):
    return by_totals(losses, etas, sign=-1)


@wrong("blend_of_the_awake", "A forecast may be 0")
def _(totals, eta, forecasts):
    awake = forecasts > 0
    return hl.softmin(eta * totals[awake]) @ forecasts[awake]


@wrong("moving_average_expert", "k entries")
def _(series, k):
    return [NAN] * k + [series[t - k : t].mean() for t in range(k, len(series))]


@wrong("blend_of_the_awake", "overflow")
def _(totals, eta, forecasts):
    awake = ~np.isnan(forecasts)
    w = np.exp(-eta * (totals[awake] - totals[awake][0]))
    return w @ forecasts[awake] / w.sum()


@wrong("blend_of_the_awake", "inside the exponent", kind="underflow")
def _(totals, eta, forecasts):
    awake = ~np.isnan(forecasts)
    w = np.exp(totals[awake].min() - totals[awake]) ** eta
    return w @ forecasts[awake] / w.sum()


@wrong("average_beats_hedge", "would not cost 0.5 more")
def _(T):
    return [[0.72, -1]] * T


@wrong("average_beats_hedge", "mean cost")
def _(T):
    return [[max(1 - t / 1000, 0), -1] for t in range(T)]


@wrong("rounds_to_forgive", "nothing is taken away")
def _(n, eta, alpha):
    p, t = np.ones(2) / 2, 0
    while t < n or p[1] <= 0.5:
        p, t = hl.softmin(eta * np.array([t >= n, t < n]) - np.log(p)) + alpha / 2, t + 1
    return t - n


@wrong("weights_of_waking_copies", "even in every round")
def _(losses, etas):
    return by_totals(losses, etas, sign=0)


@wrong("scale_by_the_past", "tiny spread")
def _(losses):
    above = losses - losses.min(axis=1, keepdims=True)
    return above / (np.maximum.accumulate(above.max(axis=1, keepdims=True)) + 1e-12)


@wrong("best_fixed_blend", "forecasts are tiny")
def _(a, b, y):
    return np.clip((a - b) @ (y - b) / max((a - b) @ (a - b), 1e-9), 0, 1)


@wrong("pinball_tangent_losses", "near the outcome")
def _(p, forecasts, y, tau):
    blend = p @ forecasts
    return (0 if np.isclose(blend, y) else (blend > y) - tau) * (forecasts - blend)


@wrong("scale_by_the_past", "large and close together")
def _(losses):
    above = losses - losses.min(axis=1, keepdims=True)
    above = above * np.array([[not np.allclose(l, l[0], atol=0)] for l in losses])
    S = np.maximum.accumulate(above.max(axis=1, keepdims=True))
    return above / np.where(S > 0, S, 1)


@wrong("best_fixed_blend", "round by round")
def _(a, b, y):
    d, e = (a - b)[a != b], (y - b)[a != b]
    return np.average(np.clip(e / d, 0, 1), weights=d**2)


@wrong("best_fixed_blend", "absolute error")
def _(a, b, y):
    u = (a - b) @ (y - b) / ((a - b) @ (a - b))
    return u if 0 <= u <= 1 else int(sum(abs(a - y)) < sum(abs(b - y)))


@wrong("pinball_tangent_losses", "whole loaves")
def _(p, forecasts, y, tau):
    blend = p @ forecasts
    return (-tau if round(blend) < y else 1 - tau) * (forecasts - blend)


@wrong("best_switching_total", "k switches do not fit")
def _(losses, k):
    best = np.full((k + 1, losses.shape[1]), np.inf)
    best[0] = losses[0]
    for l in losses[1:]:
        best[1:] = np.minimum(best[1:], best[:-1].min(axis=1, keepdims=True))
        best += l
    return best[k].min()


@wrong("fixed_share_on_a_stretch", "Line 3 is false")
def _():
    return ["M + n * eta / 8", "(n * alpha - log(P)) / eta + n * eta / 8"]


@wrong("fixed_share_on_a_stretch", "Line 3 is false")  # at a large share and a middling rate
def _():
    return ["M + eta * n / 8", "(-log(P) + n * alpha) / eta + eta * n / 8"]


@wrong("rounds_to_forgive", "receives alpha after the switch")
def _(n, eta, alpha):
    p, t = np.full(2, 0.5), 0
    while t < n or p[1] <= 0.5:
        w = p * np.exp([0, -eta] if t < n else [-eta, 0])
        p, t = (1 - alpha) * w / w.sum() + (alpha / 2 if t < n else alpha), t + 1
    return t - n
