"""Answers to sheet 5, Self-confident Hedge."""

import math
from itertools import accumulate
from statistics import linear_regression

import numpy as np

import hedgelab as hl

from . import right, wrong


@wrong("confident_rates", "its own round", kind="current-round")
def _(loss, N):
    return (math.log(N) / (loss.cumsum() + 1)) ** 0.5


@wrong("confident_rates", "logarithm", kind="log-base")
def _(loss, N):
    return np.sqrt(np.log2(N) / (1 + loss.cumsum() - loss))


@wrong("confident_rates", "one rate too many", kind="off-by-one")
def _(loss, N):
    return np.sqrt(np.log(N) / (1 + np.append(0, loss.cumsum())))


@right("confident_rates")
def _(loss, N):
    return [math.sqrt(math.log(N) / x) for x in accumulate(loss[:-1], initial=1)]


@wrong("confident_weights", "out of date", kind="off-by-one")
def _(losses):
    N = losses.shape[1]
    H, rows = 0, [np.ones(N) / N]
    for l, L in zip(losses[:-1], losses.cumsum(axis=0), strict=False):
        w = np.exp(-np.sqrt(np.log(N) / (1 + H)) * L)
        H += rows[-1] @ l
        rows.append(w / w.sum())
    return rows


@wrong("confident_weights", "current round", kind="current-round")
def _(losses):
    H, rows = 0, []
    for l, L in zip(losses, losses.cumsum(axis=0), strict=True):
        w = np.exp(-np.sqrt(np.log(len(l)) / (1 + H)) * L)
        rows.append(w / w.sum())
        H += rows[-1] @ l
    return rows


@wrong("confident_weights", "hedgelab's own", kind="calls-hedgelab")
def _(losses):
    return hl.play(hl.SelfConfidentHedge(), losses).weights


def patched(losses, update):
    """The code of the exercise, with its last line replaced."""
    w, H, rows = np.ones(losses.shape[1]), 0.0, []
    for t, l in enumerate(losses):
        rows.append(w / w.sum())
        H += rows[-1] @ l
        w = update(rows[-1], np.sqrt(np.log(len(l)) / (1 + H)), t)
    return rows


@wrong("confident_weights", "count twice")
def _(losses):
    return patched(losses, lambda p, eta, t: p * np.exp(-eta * losses[: t + 1].sum(axis=0)))


@wrong("confident_weights", "totals are one round out of date", kind="off-by-one")
def _(losses):
    return patched(losses, lambda p, eta, t: np.exp(-eta * losses[:t].sum(axis=0)))


@right("confident_weights")
def _(losses):
    rows = []
    for t in range(len(losses)):
        paid = sum(np.dot(p, l) for p, l in zip(rows, losses, strict=False))
        base = math.exp(-math.sqrt(math.log(losses.shape[1]) / (1 + paid)))
        w = [base ** sum(column) for column in losses[:t].T]
        rows.append([x / sum(w) for x in w])
    return rows


@wrong("largest_self_bounded", "Lemma 5.4")
def _(b, c):
    return c * (c + b**0.5)


@wrong("largest_self_bounded", "from x to R")
def _(b, c):
    return (c + math.sqrt(c * c + 4 * b)) / 2


@wrong("largest_self_bounded", "smaller root", kind="sign")
def _(b, c):
    return min(np.roots([1, -c * c, -c * c * b]))


@wrong("largest_self_bounded", "multiplies b as well")
def _(b, c):
    return max(np.roots([1, -c * c, -b]))


@right("largest_self_bounded")
def _(b, c):
    R = 1.0
    for _ in range(100):
        R = c * math.sqrt(R + b)
    return R


def seesaw_regrets(learner, sizes):
    for n in sizes:
        game = hl.games.perfect_expert(2 * n + 500, 2)
        game[: 2 * n : 2] = 1, 0
        yield hl.play(learner, game).regret[-1]


@wrong("small_loss_exponent", "logarithms")
def _(learner, sizes):
    return linear_regression(sizes, list(seesaw_regrets(learner, sizes))).slope


@wrong("small_loss_exponent", "swapped", kind="axis")
def _(learner, sizes):
    return np.polyfit(np.log(list(seesaw_regrets(learner, sizes))), np.log(sizes), 1)[0]


@wrong("small_loss_exponent", "number of rounds")
def _(learner, sizes):
    rounds = [2 * n + 500 for n in sizes]
    return np.polyfit(np.log(rounds), np.log(list(seesaw_regrets(learner, sizes))), 1)[0]


@right("small_loss_exponent")
def _(learner, sizes):
    y = [math.log10(regret) for regret in seesaw_regrets(learner, sizes)]
    return linear_regression([math.log10(n) for n in sizes], y).slope


@wrong("break_a_fixed_rate", "low rate")
def _(eta):
    return hl.games.ftl_trap(5000)


@wrong("break_a_fixed_rate", "high rate")
def _(eta):
    return hl.games.perfect_expert(5000, 2)


@wrong("break_a_fixed_rate", "column 1 is 0 in every round")
def _(eta):
    losses = np.zeros((5000, 2))
    losses[0::2, 0] = losses[1::2, 0] = 1
    return losses


@wrong("break_a_fixed_rate", "5,000 rows")
def _(eta):
    return hl.games.ftl_trap(6000)


@right("break_a_fixed_rate")
def _(eta):
    if eta <= 0.05:
        return [(1, 0)] * int(5 / eta)
    opening = hl.duel(hl.ConstantHedge(eta), hl.games.punish_favourite, 40, 2).losses
    return np.vstack([opening] * 100)


def doubling_by_index(losses, ended, cap=0.5, forget=True):
    N = losses.shape[1]
    start, epoch, rows = 0, 0, []
    for t in range(len(losses)):
        w = np.exp(-min(cap, math.sqrt(math.log(N) / 2**epoch)) * losses[start:t].sum(axis=0))
        rows.append(list(w / w.sum()))
        if ended(losses[start : t + 1].sum(axis=0), 2**epoch):
            start, epoch = (t + 1) * forget, epoch + 1
    return rows


@wrong("budget_doubling", "exactly equal", kind="off-by-one")
def _(losses):
    return doubling_by_index(losses, lambda L, B: all(L > B))


@wrong("budget_doubling", "any expert")
def _(losses):
    return doubling_by_index(losses, lambda L, B: any(L >= B))


@wrong("budget_doubling", "totals are kept")
def _(losses):
    return doubling_by_index(losses, lambda L, B: all(L >= B), forget=False)


@wrong("budget_doubling", "not capped")
def _(losses):
    return doubling_by_index(losses, lambda L, B: all(L >= B), cap=math.inf)


@wrong("budget_doubling", "favour the larger total", kind="sign")
def _(losses):
    inverse = 1 / np.array(doubling_by_index(losses, lambda L, B: all(L >= B)))
    return inverse / inverse.sum(axis=1, keepdims=True)


@right("budget_doubling")
def _(losses):
    return doubling_by_index(losses, lambda L, B: all(L >= B))


def small_loss(eta, best, N):
    return (math.log(N) / eta + eta * best) / (1 - eta)


@wrong("sharpest_small_loss", "oracle rate")
def _(best, N):
    eta = math.sqrt(math.log(N) / max(best, 4 * math.log(N)))
    return eta, small_loss(eta, best, N)


@wrong("sharpest_small_loss", "no division by L*", kind="nan")
def _(best, N):
    a = np.log(N)
    with np.errstate(invalid="ignore"):
        eta = (np.sqrt(a * a + a * best) - a) / best
    return eta, small_loss(eta, best, N)


@wrong("sharpest_small_loss", "wrong order")
def _(best, N):
    value = 2 * math.log(N) * (1 + math.sqrt(1 + best / math.log(N)))
    return value, 2 * math.log(N) / value


@right("sharpest_small_loss")
def _(best, N):
    etas = np.geomspace(0.001, 0.9, 100_000)
    values = small_loss(etas, best, N)
    return [etas[values.argmin()], values.min()]


@wrong("halving_game", "No expert is perfect")
def _(learner, k):
    return hl.duel(learner, lambda p: p >= np.median(p), k, 2**k).losses


@wrong("halving_game", "the learner pays only")
def _(learner, k):  # halves the experts without looking at the weights
    return [np.arange(2**k) >= 2 ** (k - t) for t in range(1, k + 1)]


def by_weight(learner, k, keep_losing):
    player, perfect, rows = hl.Player(learner, 2**k, k), list(range(2**k)), []
    for _ in range(k):
        ranked = sorted(perfect, key=lambda i: player.weights[i])
        perfect, spoilt = ranked[: len(ranked) // 2], ranked[len(ranked) // 2 :]
        rows.append([i not in perfect if keep_losing else i in spoilt for i in range(2**k)])
        player.observe(rows[-1])
    return rows


@wrong("halving_game", "the learner pays only")
def _(learner, k):
    return by_weight(learner, k, keep_losing=False)


@right("halving_game")
def _(learner, k):
    return by_weight(learner, k, keep_losing=True)


@wrong("confident_rates", "wrapped round")
def _(loss, N):
    return np.sqrt(np.log(N) / (1 + np.roll(np.cumsum(loss), 1)))


@wrong("confident_weights", "best expert's total")
def _(losses):
    L = losses.cumsum(0) - losses
    x = np.exp(-np.sqrt(np.log(losses.shape[1]) / (1 + L.min(1, keepdims=True))) * L)
    return x / x.sum(1, keepdims=True)


@wrong("confident_weights", "rate of its own")
def _(losses):
    T, N = losses.shape
    out = np.zeros((T, N))
    x, H = np.ones(N), 0.0
    for t in range(T):
        out[t] = x / x.sum()
        eta = np.sqrt(np.log(N) / (1 + H))
        H += out[t] @ losses[t]
        x = out[t] * np.exp(-eta * losses[t])
    return out


@wrong("largest_self_bounded", "squared too")
def _(b, c):
    return (c + np.sqrt(c**2 + 4 * c * b)) / 2


@wrong("small_loss_exponent", "total loss")
def _(learner, sizes):
    return np.polyfit(
        np.log(sizes),
        np.log([hl.play(learner, [[1, 0], [0, 1]] * n + [[0, 1]] * 500).loss.sum() for n in sizes]),
        1,
    )[0]


@wrong("budget_doubling", "own loss")
def _(losses):
    N = losses.shape[1]
    L, H, B, out = np.zeros(N), 0, 1, []
    for l in losses:
        out.append(hl.softmin(min(0.5, np.sqrt(np.log(N) / B)) * L))
        L = L + l
        H += out[-1] @ l
        if H >= B:
            L, H, B = np.zeros(N), 0, 2 * B
    return np.array(out)


@wrong("budget_doubling", "follow the budget")
def _(losses):
    N = losses.shape[1]
    L, B, out = np.zeros(N), 1, []
    eta = min(0.5, np.sqrt(np.log(N) / B))
    for l in losses:
        out.append(hl.softmin(eta * L))
        L = L + l
        if L.min() >= B:
            L, B = np.zeros(N), 2 * B
    return np.array(out)


@wrong("sharpest_small_loss", "split the root")
def _(best, N):
    return 1 / (1 + np.sqrt(1 + best / np.log(N))), 2 * np.sqrt(best * np.log(N)) + 4 * np.log(N)


@wrong("spread_clock_chain", "too loose")
def _():
    return ["sum(eta) / 8", "sqrt(log(N)) * (2 * sqrt(1 + S) - 1) / 4"]


@wrong("spread_clock_chain", "too loose")
def _():
    return ["sum(eta * s) / 8", "sqrt(log(N)) * (2 * sqrt(1 + S) - 1) / 4"]


@wrong("spread_clock_chain", "Line 2 is false")
def _():
    return ["sum(eta**2 * s**2) / 8", "sqrt(log(N)) * (2 * sqrt(1 + S) - 1) / 4"]


@wrong("spread_clock_chain", "in other words")
def _():
    return ["sum(eta * s**2) / 8", "sqrt((1 + S) * log(N)) / 2"]


@wrong("spread_clock_chain", "Line 3 is false")
def _():
    return ["sum(eta * s**2) / 8", "sqrt(log(N)) * (sqrt(1 + S) - 1) / 4"]


@right("spread_clock_chain")
def _():
    return ["eta @ (s * s) / 8", "sqrt(log(N) * (1 + S)) / 2 - sqrt(log(N) / 16)"]


@wrong("perfect_by_shifting_repair", "Step C holds")
def _():
    return ("C", {"losses": [[0, 1], [1, 0]]})


@wrong("perfect_by_shifting_repair", "does not break it")
def _():
    return ("D", {"losses": [[0, 1], [0, 1]]})


@wrong("perfect_by_shifting_repair", "[0, 1]")
def _():
    return ("D", {"losses": [[0, 1], [0, -1]]})


@right("perfect_by_shifting_repair")
def _():
    return ("D", {"losses": [[1, 0.5, 1], [0, 1, 1], [0.2, 0, 1]]})


@wrong("halving_game", "no longer perfect")
def _(learner, k):
    perfect = list(range(2**k))

    def adversary(p):
        perfect.sort(key=lambda i: p[i])
        spoilt = [perfect.pop() for _ in range(len(perfect) // 2)]
        return np.isin(np.arange(2**k), spoilt) * 1.0

    return hl.duel(learner, adversary, T=k, N=2**k).losses


def afresh(losses, exponent):
    """Self-confident Hedge, with the weights exp(exponent(eta, L))."""
    return patched(losses, lambda p, eta, t: np.exp(exponent(eta, losses[: t + 1].sum(axis=0))))


@wrong("confident_weights", "far apart")
def _(losses):
    return afresh(losses, lambda eta, L: -eta * (L - L.max()))


@wrong("confident_weights", "all the totals are large", kind="underflow")
def _(losses):
    return afresh(losses, lambda eta, L: -eta * L - L.min())


@wrong("largest_self_bounded", "division by 4")
def _(b, c):
    return c**2 / 2 + c * math.sqrt((b + c**2) / 4)


@wrong("small_loss_exponent", "start with (1, 0)")
def _(learner, sizes):
    regrets = [hl.play(learner, [[0, 1], [1, 0]] * n + [[0, 1]] * 500).regret[-1] for n in sizes]
    return np.polyfit(np.log(sizes), np.log(regrets), 1)[0]


@wrong("break_a_fixed_rate", "high rate 100")
def _(eta):
    return [[0, 1]] * 5000 if eta < 0.1 else [[1, 0], [0, 1]] * min(2500, int(1000 / eta))


@wrong("budget_doubling", "far apart")
def _(losses):
    L, B, rows = 0 * losses[0], 1, []
    for l in losses:
        w = np.exp(min(0.5, math.sqrt(math.log(len(l)) / B)) * (L.max() - L))
        rows.append(w / w.sum())
        L, B = (0 * L, 2 * B) if min(L + l) >= B else (L + l, B)
    return rows


@wrong("sharpest_small_loss", "lost its eta")
def _(best, N):
    eta = 1 / (1 + math.sqrt(1 + best / math.log(N)))
    return eta, (math.log(N) / eta + best) / (1 - eta)


@wrong("halving_game", "this learner favours")
def _(learner, k):  # spoils the half that holds the favourite, which may be the lighter one
    perfect = np.arange(2**k)

    def adversary(p):
        nonlocal perfect
        perfect = min(np.split(perfect, 2), key=lambda half: p[half].max())
        return np.isin(np.arange(2**k), perfect, invert=True) * 1.0

    return hl.duel(learner, adversary, T=k, N=2**k).losses


@wrong("confident_weights", "lost for good")
def _(losses):
    N = losses.shape[1]
    w, H, rows = np.ones(N), 0.0, []
    for l in losses:
        rows.append(w / w.sum())
        old, H = H, H + rows[-1] @ l
        w = rows[-1] ** math.sqrt((1 + old) / (1 + H))
        w = w * np.exp(-math.sqrt(math.log(N) / (1 + H)) * l)
    return rows


@wrong("confident_weights", "not the lag itself")
def _(losses):
    L, H, rows = 0 * losses[0], 0.0, []
    for l in losses:
        w = np.exp(-math.sqrt(math.log(len(l)) / (1 + H)) * np.minimum(L - L.min(), 700))
        rows.append(w / w.sum())
        L, H = L + l, H + rows[-1] @ l
    return rows


@wrong("budget_doubling", "led before the round")
def _(losses):
    L, B, rows = 0 * losses[0], 1, []
    for l in losses:
        rows.append(hl.softmin(min(0.5, math.sqrt(math.log(len(l)) / B)) * L))
        L = L + l
        if L[rows[-1].argmax()] >= B:
            L, B = 0 * L, 2 * B
    return rows


@wrong("halving_game", "the same losses")
def _(learner, k):
    l, rows = np.zeros(2**k), []

    def adversary(p):
        perfect = np.flatnonzero(l == 0)
        l[perfect[np.argsort(p[perfect])[len(perfect) // 2 :]]] = 1
        rows.append(l)
        return l

    hl.duel(learner, adversary, T=k, N=2**k)
    return rows


@wrong("budget_doubling", "doubles once")
def _(losses):
    N = losses.shape[1]
    L, budget, weights = np.zeros(N), 1, []
    for l in losses:
        weights.append(hl.softmin(min(0.5, np.sqrt(np.log(N) / budget)) * L))
        L = L + l
        if L.min() >= budget:
            while L.min() >= budget:
                budget *= 2
            L = np.zeros(N)
    return np.array(weights)
