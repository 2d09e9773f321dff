import math
from collections import defaultdict
from functools import cache

import numpy as np

import hedgelab as hl

from . import right, wrong


@wrong("gap_of_table", "equally likely")
def _(rows, chances):
    best, second = sorted(rows.mean(axis=0))[:2]
    return second - best


@wrong("gap_of_table", "closest rival")
def _(rows, chances):
    means = chances @ rows
    return means.max() - means.min()


@wrong("gap_of_table", "compared with itself")
def _(rows, chances):
    means = chances @ rows
    return (means - means.min()).min()


@wrong("gap_of_table", "ties with the best")
def _(rows, chances):
    gaps = chances @ rows - (chances @ rows).min()
    return gaps[gaps > 0].min()


@wrong("gap_of_table", "modifies its input", kind="modifies-input")
def _(rows, chances):
    rows *= chances[:, None]
    return np.diff(np.sort(rows.sum(axis=0)))[0]


@wrong("gap_of_table", "first two experts")
def _(rows, chances):
    means = np.average(rows, axis=0, weights=chances)
    return means[1] - means[0]


@right("gap_of_table")
def _(rows, chances):
    means = [sum(c * x for c, x in zip(chances, column, strict=True)) for column in rows.T]
    best = min(means)
    means.remove(best)
    return min(means) - best


@wrong("pseudo_regret_curve", "running total")
def _(weights, means):
    return weights.mean(axis=0) @ means - means.min()


@wrong("pseudo_regret_curve", "what the best expert pays")
def _(weights, means):
    return np.cumsum(weights.mean(axis=0) @ means)


@wrong("pseudo_regret_curve", "first expert")
def _(weights, means):
    return np.cumsum(weights.mean(axis=0) @ means - means[0])


@wrong("pseudo_regret_curve", "gap of its own")
def _(weights, means):
    best, second = np.argsort(means)[:2]
    return (means[second] - means[best]) * np.cumsum(1 - weights.mean(axis=0)[:, best])


@wrong("pseudo_regret_curve", "shape", kind="axis")
def _(weights, means):
    return (weights @ (means - means.min())).mean(axis=1).cumsum()


@right("pseudo_regret_curve")
def _(weights, means):
    paid, curve = 0.0, []
    for t in range(weights.shape[1]):
        paid += sum(np.dot(run[t], means) for run in weights) / len(weights)
        curve.append(paid - (t + 1) * min(means))
    return curve


@wrong("root_exponential_tail", "two terms")
def _(a, u):
    return 2 / a**2 * math.exp(-a * u**0.5)


@wrong("root_exponential_tail", "lower limit")
def _(a, u):
    return 2 / a**2 * (u + 1) * math.exp(-u)


@wrong("root_exponential_tail", "what dx becomes")
def _(a, u):
    return math.exp(-a * u**0.5) / a


@wrong("root_exponential_tail", "sign", kind="sign")
def _(a, u):
    return -2 * (u**0.5 / a + 1 / a**2) * math.exp(-a * u**0.5)


@wrong("root_exponential_tail", "missing a factor")
def _(a, u):
    return 2 * (1 + u**0.5) * math.exp(-(u**0.5)) / a**2


@wrong("root_exponential_tail", "sign slipped")
def _(a, u):
    y = a * math.sqrt(u)
    return 2 * (1 - y) * math.exp(-y) / a**2


@right("root_exponential_tail")
def _(a, u):
    nodes, weights = np.polynomial.laguerre.laggauss(4)
    y = a * math.sqrt(u)
    return 2 / a**2 * math.exp(-y) * (weights @ (nodes + y))


def leads(losses):
    return (losses[:, 1:] - losses[:, :1]).cumsum(axis=0)


@wrong("clear_for_good", "lost again")
def _(losses, gap):
    for t, row in enumerate(leads(losses), 1):
        if row.min() >= gap * t / 2:
            return t
    return len(losses) + 1


@wrong("clear_for_good", "one rival")
def _(losses, gap):
    return 1 + max([0] + [t for t, x in enumerate(leads(losses), 1) if x.mean() < gap * t / 2])


@wrong("clear_for_good", "round after it", kind="off-by-one")
def _(losses, gap):
    return max([0] + [t for t, x in enumerate(leads(losses), 1) if x.min() < gap * t / 2])


@wrong("clear_for_good", "counts as clear")
def _(losses, gap):
    return 1 + max([0] + [t for t, x in enumerate(leads(losses), 1) if x.min() <= gap * t / 2])


@right("clear_for_good")
def _(losses, gap):
    t = len(losses)
    while t > 0 and all(leads(losses)[t - 1] / t >= gap / 2):
        t -= 1
    return t + 1


def trust_times(learner, gaps, T, N):
    games = np.stack([hl.games.steady_gap(T, N, gap) for gap in gaps])
    return (hl.play(learner, games).weights[..., 0] >= 0.9).argmax(axis=1) + 1


@wrong("trust_time_slope", "counted from 0", kind="off-by-one")
def _(learner, gaps, T, N):
    return np.polyfit(np.log(gaps), np.log(trust_times(learner, gaps, T, N) - 1), 1)[0]


@wrong("trust_time_slope", "swapped")
def _(learner, gaps, T, N):
    return np.polyfit(np.log(trust_times(learner, gaps, T, N)), np.log(gaps), 1)[0]


@wrong("trust_time_slope", "intercept")
def _(learner, gaps, T, N):
    return np.polyfit(np.log(gaps), np.log(trust_times(learner, gaps, T, N)), 1)[1]


@wrong("trust_time_slope", "logarithm", kind="log-base")
def _(learner, gaps, T, N):
    return np.polyfit(np.log(gaps), np.log10(trust_times(learner, gaps, T, N)), 1)[0]


@right("trust_time_slope")
def _(learner, gaps, T, N):
    x, y = np.log2(gaps), np.log2(trust_times(learner, gaps, T, N))
    return np.cov(x, y)[0, 1] / x.var(ddof=1)


def both_totals(a, b, T):
    """The joint distribution of the two totals, and the first less the second."""
    one, two = ([math.comb(T, k) * q**k * (1 - q) ** (T - k) for k in range(T + 1)] for q in (a, b))
    return np.outer(one, two), np.subtract.outer(range(T + 1), range(T + 1))


@wrong("exact_mean_luck", "how far it is behind", kind="sign")
def _(a, b, T):
    chances, behind = both_totals(a, b, T)
    return (chances * np.maximum(-behind, 0)).sum()


@wrong("exact_mean_luck", "weight it by how far")
def _(a, b, T):
    chances, behind = both_totals(a, b, T)
    return chances[behind > 0].sum()


@wrong("exact_mean_luck", "each round", kind="per-round-best")
def _(a, b, T):
    return T * a - T * a * b


@wrong("exact_mean_luck", "minimum of the means")
def _(a, b, T):
    return T * a - min(T * a, T * b)


@wrong("exact_mean_luck", "either direction")
def _(a, b, T):
    chances, behind = both_totals(a, b, T)
    return (chances * abs(behind)).sum()


@right("exact_mean_luck")
def _(a, b, T):
    chances, behind = both_totals(a, b, T)
    return (chances * np.maximum(behind, 0)).sum()


@wrong("hindsight_gap_game", "comes early")
def _(T):
    return hl.games.steady_gap(T, 2, 0.25)


@wrong("hindsight_gap_game", "adds no regret")
def _(T):
    return [(0, 0)] * (3 * T // 4) + [(0, 1)] * (T // 4)


@wrong("hindsight_gap_game", "final lead", kind="off-by-one")
def _(T):
    return np.vstack([hl.games.ftl_trap(3 * T // 4 + 1), [(0, 1)] * (T // 4 - 1)])


@wrong("hindsight_gap_game", "column 0")
def _(T):
    return [(1, 0), (0, 1)] * (3 * T // 8) + [(1, 0)] * (T // 4)


@wrong("hindsight_gap_game", "comes early")
def _(T):
    return [(0, 1)] * (T // 4) + [(1, 0), (0, 1)] * (3 * T // 8)


@wrong("hindsight_gap_game", "hedgelab's own", kind="calls-hedgelab")
def _(T):
    return hl.games.breakaway(T, start=3 * T // 4)


@right("hindsight_gap_game")
def _(T):
    player, rows = hl.Player(hl.AnytimeHedge(), 2), []
    for t in range(T):
        rows.append(hl.games.punish_favourite(player.weights) if t < 0.7 * T else [0, 1])
        player.observe(rows[-1])
    return rows


@cache
def lead_chances(a, b, t):
    return np.polynomial.polynomial.polypow(np.convolve([a, 1 - a], [1 - b, b]), t)


def wrong_weight(a, b, t, eta):
    """The mean weight on the second expert, after t rounds."""
    chances = lead_chances(a, b, t)
    return chances @ (1 / (1 + np.exp(eta * (np.arange(len(chances)) - t))))


def rate(t, log=math.log):
    return 2 * math.sqrt(log(2) / t)


@wrong("exact_anytime_pseudo_regret", "current round", kind="current-round")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, rate(t)) for t in range(1, T + 1))


@wrong("exact_anytime_pseudo_regret", "one round behind", kind="off-by-one")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, rate(max(t, 1))) for t in range(T))


@wrong("exact_anytime_pseudo_regret", "natural logarithm", kind="log-base")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, rate(t + 1, math.log2)) for t in range(T))


@wrong("exact_anytime_pseudo_regret", "mean of the weight")
def _(a, b, T):
    return hl.play(hl.AnytimeHedge(), [(a, b)] * T).regret[-1]


@wrong("exact_anytime_pseudo_regret", "one round ahead", kind="off-by-one")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, rate(t + 2)) for t in range(T))


@wrong("exact_anytime_pseudo_regret", "factor of 2")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, rate(t + 1) / 2) for t in range(T))


@wrong("exact_anytime_pseudo_regret", "direction of the lead", kind="sign")
def _(a, b, T):
    return (b - a) * sum(wrong_weight(a, b, t, -rate(t + 1)) for t in range(T))


@right("exact_anytime_pseudo_regret")
def _(a, b, T):
    chances, paid = {0: 1.0}, 0.0
    for t in range(1, T + 1):
        after, eta = defaultdict(float), rate(t)
        for lead, chance in chances.items():
            paid += chance * (b + a * math.exp(eta * lead)) / (1 + math.exp(eta * lead))
            after[lead + 1] += chance * b * (1 - a)
            after[lead - 1] += chance * a * (1 - b)
            after[lead] += chance * (a * b + (1 - a) * (1 - b))
        chances = {lead: chance for lead, chance in after.items() if chance > 1e-16}
    return paid - a * T


@wrong("gap_of_table", "two worst")
def _(rows, chances):
    m = np.sort(chances @ rows)
    return m[-1] - m[-2]


@wrong("gap_of_table", "closest pair")
def _(rows, chances):
    return np.diff(np.sort(chances @ rows)).min()


@wrong("gap_of_table", "average distance")
def _(rows, chances):
    m = np.sort(chances @ rows)
    return (m[1:] - m[0]).mean()


@wrong("gap_of_table", "first expert")
def _(rows, chances):
    m = chances @ rows
    return m[1:].min() - m[0]


@wrong("pseudo_regret_curve", "first run")
def _(weights, means):
    return (weights[0] @ (means - means.min())).cumsum()


@wrong("pseudo_regret_curve", "only once")
def _(weights, means):
    return (weights @ means).mean(axis=0).cumsum() - means.min()


@wrong("pseudo_regret_curve", "unit of it")
def _(weights, means):
    return (1 - weights[:, :, means.argmin()]).mean(axis=0).cumsum()


@wrong("root_exponential_tail", "An integral is left")
def _(a, u):
    return 2 * np.sqrt(u) * np.exp(-a * np.sqrt(u)) / a


@wrong("root_exponential_tail", "square root")
def _(a, u):
    return 2 * (1 + a * u) * np.exp(-a * u) / a**2


@wrong("clear_for_good", "whole gap")
def _(losses, gap):
    L = losses.cumsum(axis=0)
    t = np.arange(1, len(L) + 1)
    clear = (L[:, 1:] - L[:, :1]).min(axis=1) >= gap * t
    return t[~clear].max(initial=0) + 1


@wrong("clear_for_good", "counts the rounds")
def _(losses, gap):
    L = losses.cumsum(axis=0)
    t = np.arange(1, len(L) + 1)
    clear = (L[:, 1:] - L[:, :1]).min(axis=1) >= gap * t / 2
    return (~clear).sum() + 1


@wrong("trust_time_slope", "learner that you are given")
def _(learner, gaps, T, N):
    r = [
        np.argmax(hl.play(hl.AnytimeHedge(), hl.games.steady_gap(T, N, g)).weights[:, 0] >= 0.9) + 1
        for g in gaps
    ]
    return np.polyfit(np.log(gaps), np.log(r), 1)[0]


@wrong("exact_mean_luck", "the other does not")
def _(a, b, T):
    c = np.ones(1)
    for _ in range(T):
        c = np.convolve(c, [a, 1 - a - b, b])
    return c @ np.maximum(-np.arange(-T, T + 1), 0)


@wrong("exact_mean_luck", "both lose")
def _(a, b, T):
    c = np.ones(1)
    for _ in range(T):
        c = np.convolve(c, [a * (1 - b), (1 - a) * (1 - b), b * (1 - a)])
    return c @ np.maximum(-np.arange(-T, T + 1), 0)


@wrong("exact_anytime_pseudo_regret", "ratio of the two")
def _(a, b, T):
    c, s = np.ones(1), 0
    for t in range(1, T + 1):
        s += c @ (np.exp(-2 * np.sqrt(np.log(2) / t) * np.arange(1 - t, t)))
        c = np.convolve(c, [a * (1 - b), a * b + (1 - a) * (1 - b), b * (1 - a)])
    return (b - a) * s


@wrong("noise_and_caution_chain", "Line 2 is false")
def _():
    return ["p @ a - min(a) + Z", "-sum(p * log(p)) / (eta * s) + 2 * Z"]


@wrong("noise_and_caution_chain", "Line 3 is false")
def _():
    return ["p @ a - min(a) + 2 * Z", "sum(p * log(p)) / (eta * s) + 2 * Z"]


@wrong("noise_and_caution_chain", "too loose")
def _():
    return ["p @ a + 2 * Z", "-sum(p * log(p)) / (eta * s) + 2 * Z"]


@wrong("noise_and_caution_chain", "may not use")
def _():
    return ["p @ a - min(a) + 2 * Z", "2 * Z + log(N) / (eta * s)"]


@wrong("noise_and_caution_chain", "Line 3 is false")
def _():
    return ["p @ a - min(a) + 2 * Z", "2 * Z"]


@right("noise_and_caution_chain")
def _():
    return ["sum(p * (a + Z)) - (min(a) - Z)", "2 * Z + p @ log(max(p) / p) / eta / s"]


@wrong("constant_plateau_order", "Step B is false")
def _():
    return "I C B E A G D"


@wrong("constant_plateau_order", "Step F is false")
def _():
    return "I C F A G D"


@wrong("constant_plateau_order", "Step A is true, but")
def _():
    return "I H E A G D"


@wrong("constant_plateau_order", "conclusion")
def _():
    return "H E C I A G"


@right("constant_plateau_order")
def _():
    return "H E C I A G D"


@wrong("clear_for_good", "counts from 1", kind="off-by-one")
def _(losses, gap):
    L, t = losses.cumsum(axis=0), np.arange(len(losses))
    clear = (L[:, 1:] - L[:, :1]).min(axis=1) >= gap * t / 2
    return t[~clear].max(initial=-1) + 2


@wrong("gap_of_table", "round")
def _(rows, chances):
    return round(np.diff(np.sort(chances @ rows))[0], 3)


@wrong("root_exponential_tail", "nearly equal numbers")
def _(a, u):
    y = a * math.sqrt(u)
    return 2 / a**2 - 2 / a**2 * (1 - (1 + y) * math.exp(-y))


@wrong("clear_for_good", "One small edit")
def _(losses, gap):
    t = np.arange(1, len(losses) + 1)
    return t[leads(losses)[:, :2].min(axis=1) < gap * t / 2].max(initial=0) + 1


@wrong("trust_time_slope", "One small edit")
def _(learner, gaps, T, N):
    runs = [hl.play(learner, hl.games.steady_gap(T - 1, N, gap)) for gap in gaps]
    rounds = [np.argmax(run.weights[:, 0] >= 0.9) + 1 for run in runs]
    return np.polyfit(np.log(gaps), np.log(rounds), 1)[0]


@wrong("hindsight_gap_game", "losses are equal")
def _(T):
    return (
        [(0, 0)] * (T // 2) + [(0, 1)] * 2 + [(0, 1), (1, 0)] * (T // 8) + [(0, 1)] * (T // 4 - 2)
    )


@wrong("gap_of_table", "tiny gap")
def _(rows, chances):
    best, second = sorted(chances @ rows)[:2]
    return 0.0 if np.isclose(best, second) else second - best


@wrong("trust_time_slope", "fall back")
def _(learner, gaps, T, N):
    runs = [hl.play(learner, hl.games.steady_gap(T, N, gap)) for gap in gaps]
    rounds = [np.searchsorted(run.weights[:, 0], 0.9) + 1 for run in runs]
    return np.polyfit(np.log(gaps), np.log(rounds), 1)[0]


@wrong("trust_time_slope", "1 over the slope")
def _(learner, gaps, T, N):
    runs = [hl.play(learner, hl.games.steady_gap(T, N, gap)) for gap in gaps]
    rounds = [np.argmax(run.weights[:, 0] >= 0.9) + 1 for run in runs]
    return 1 / np.polyfit(np.log(rounds), np.log(gaps), 1)[0]


@wrong("exact_mean_luck", "nearly always lose")
def _(a, b, T):
    def binomial(p):
        if p == 1:
            return k == T
        return np.cumprod([(1 - p) ** T, *((T - k[:-1]) / k[1:] * p / (1 - p))])

    k = np.arange(T + 1)
    return binomial(a) @ np.maximum(k[:, None] - k, 0) @ binomial(b)


@wrong("clear_for_good", "closest after round 1")
def _(losses, gap):
    L, t = losses.cumsum(axis=0), np.arange(1, len(losses) + 1)
    rival = 1 + L[0, 1:].argmin()
    return t[L[:, rival] - L[:, 0] < gap * t / 2].max(initial=0) + 1
