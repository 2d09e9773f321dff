"""Answers to sheet 7, Quantile Hedge."""

import math
from itertools import count

import numpy as np

import hedgelab as hl

from . import right, wrong


def promise(totals, T, first=1):
    N = len(totals)
    value, k = min((L + 2 * math.sqrt(T * math.log(N / (k + 1))), k) for k, L in enumerate(totals))
    return k + first, value


@wrong("best_quantile_promise", "not sorted")
def _(totals, T):
    return promise(totals, T)


@wrong("best_quantile_promise", "counts from 0", kind="off-by-one")
def _(totals, T):
    return promise(sorted(totals), T, first=0)


@wrong("best_quantile_promise", "modifies its input", kind="modifies-input")
def _(totals, T):
    totals.sort()
    return promise(totals, T)


@wrong("best_quantile_promise", "rank comes first")
def _(totals, T):
    return promise(sorted(totals), T)[::-1]


@wrong("best_quantile_promise", "place in")
def _(totals, T):
    rank, value = promise(sorted(totals), T)
    return list(totals).index(sorted(totals)[rank - 1]) + 1, value


@wrong("best_quantile_promise", "largest total")
def _(totals, T):
    return promise(sorted(totals, reverse=True), T)


@right("best_quantile_promise")
def _(totals, T):
    return promise(sorted(totals), T)


@wrong("weights_with_copies", "underflow", kind="underflow")
def _(totals, counts, eta):
    w = counts * np.exp(-eta * totals)
    with np.errstate(invalid="ignore"):
        return w / w.sum()


@wrong("weights_with_copies", "single copy")
def _(totals, counts, eta):
    w = np.exp(-eta * (totals - min(totals)))
    return w / (counts @ w)


@wrong("weights_with_copies", "not normalised", kind="normalisation")
def _(totals, counts, eta):
    return counts * np.exp(-eta * (totals - min(totals)))


@right("weights_with_copies")
def _(totals, counts, eta):
    scores = np.log(counts) - eta * totals
    return [math.exp(own - np.logaddexp.reduce(scores)) for own in scores]


def shifted(totals, counts, eta, shift):
    with np.errstate(all="ignore"):
        w = np.exp(eta * (shift - totals)) * counts
        return w / sum(w)


@wrong("weights_with_copies", "overflows")
def _(totals, counts, eta):
    return shifted(totals, counts, eta, max(totals))


@wrong("weights_with_copies", "overflow")
def _(totals, counts, eta):
    return shifted(totals, counts, eta, np.mean(totals))


@wrong("weights_with_copies", "overflow")
def _(totals, counts, eta):
    return shifted(totals, counts, eta, totals[0])


@wrong("weights_with_copies", "sign", kind="sign")
def _(totals, counts, eta):
    return shifted(totals, counts, -eta, max(totals))


def mixtures(proposals, losses, eta, seen, shift=min):
    charges = (proposals * losses[:, None]).sum(axis=2)
    totals = [charges[seen(t)].sum(axis=0) for t in range(len(losses))]
    with np.errstate(all="ignore"):
        trust = [np.exp(eta * (shift(C) - C)) for C in totals]
        return [q @ rows / sum(q) for q, rows in zip(trust, proposals, strict=True)]


@wrong("master_mixture", "current round", kind="current-round")
def _(proposals, losses, eta):
    return mixtures(proposals, losses, eta, lambda t: slice(t + 1))


@wrong("master_mixture", "only the last round")
def _(proposals, losses, eta):
    return mixtures(proposals, losses, eta, lambda t: slice(max(t - 1, 0), t))


@wrong("master_mixture", "stay even")
def _(proposals, losses, eta):  # charges every base learner the mixture's loss
    C, rows = np.zeros(proposals.shape[1]), []
    for base, l in zip(proposals, losses, strict=True):
        rows.append(np.average(base, axis=0, weights=np.exp(-eta * (C - min(C)))))
        C += rows[-1] @ l
    return rows


@right("master_mixture")
def _(proposals, losses, eta):
    return mixtures(proposals, losses, eta, slice)


@wrong("tight_quantile_game", "Against the best expert")
def _(T, N, i, eta):
    return hl.games.perfect_expert(T, N)


@wrong("tight_quantile_game", "ends level with", kind="off-by-one")
def _(T, N, i, eta):
    return [[n > i for n in range(N)]] * T


@wrong("tight_quantile_game", "behind")
def _(T, N, i, eta):
    return np.tile(hl.games.ftl_trap(T), N)[:, :N]


@right("tight_quantile_game")
def _(T, N, i, eta):
    return [[1.0] * (N - i) + [0.1] * i for _ in range(T)]


def stepped_rates(learner, losses, tie=math.nan):
    player = hl.Player(learner, losses.shape[1], len(losses))
    for row in losses:
        (p, q, *_), (one, two, *_) = player.weights, player.totals
        yield math.log(p / q) / (two - one) if one != two else tie
        player.observe(row)


@wrong("implied_rates", "np.nan there", kind="nan")
def _(learner, losses):
    return list(stepped_rates(learner, losses, tie=0))


@wrong("implied_rates", "sign", kind="sign")
def _(learner, losses):
    return [-eta for eta in stepped_rates(learner, losses)]


@wrong("implied_rates", "run reports")
def _(learner, losses):
    return hl.play(learner, losses).rates


@wrong("implied_rates", "current round", kind="current-round")
def _(learner, losses):
    p, L = hl.play(learner, losses).weights, losses.cumsum(axis=0)
    lead = L[:, 1] - L[:, 0]
    lead[lead == 0] = np.nan
    return np.log(p[:, 0] / p[:, 1]) / lead


@right("implied_rates")
def _(learner, losses):
    return list(stepped_rates(learner, losses))


@wrong("grid_overhead", "off by the whole ratio")
def _(ratio):
    return math.cosh(math.log(ratio))


@wrong("grid_overhead", "separately")
def _(ratio):
    return 0.5 + ratio / 2


@wrong("grid_overhead", "twice the quotient")
def _(ratio):
    return ratio**0.5 + ratio**-0.5


@right("grid_overhead")
def _(ratio):
    a = np.geomspace(1, ratio**2, 20_001)
    return (np.minimum(a + 1, a / ratio + ratio) / (2 * np.sqrt(a))).max()


def break_even(share, c, fee=2):
    for k in count(1):
        M = math.ceil(math.log2(k * math.log(2) / -math.log1p(-(0.5**k))) / 2) + 1
        if (3 * (-math.log(share)) ** 0.5 + fee * math.log(M) ** 0.5) ** 2 < c**2 * k * math.log(2):
            return k


@wrong("quantile_break_even", "rounded to 1", kind="underflow")
def _(share, c):
    for k in count(1):
        N = 2**k
        M = math.ceil(math.log2(math.log(N) / math.log(N / (N - 1))) / 2) + 1
        if 3 * math.log(1 / share) ** 0.5 + 2 * math.log(M) ** 0.5 < c * math.log(N) ** 0.5:
            return k


@wrong("quantile_break_even", "fee")
def _(share, c):
    return break_even(share, c, fee=0)


@wrong("quantile_break_even", "exponent")
def _(share, c):
    return 2 ** break_even(share, c)


@right("quantile_break_even")
def _(share, c):
    return break_even(share, c)


@wrong("quantile_break_even", "M is then infinite", kind="returns-none")
def _(share, c):
    for k in range(1, 1000):
        N = 2.0**k
        M = np.ceil(np.log2(np.log(N) / np.log(N / (N - 1))) / 2) + 1
        if 3 * np.sqrt(-np.log(share)) + 2 * np.sqrt(np.log(M)) < c * np.sqrt(np.log(N)):
            return k


DROPPED = "log(N) / eta - log(sum(exp(-eta * top))) / eta"


@wrong("top_average_chain", "Line 2 is false")
def _():  # forgets that the other experts still count in the 1 / N
    return ["-log(mean(exp(-eta * top))) / eta", "A + log(N / i) / eta"]


@wrong("top_average_chain", "too loose")
def _():
    return [DROPPED, "A + log(N) / eta"]


@wrong("top_average_chain", "Line 3 is false")
def _():
    return [DROPPED, "A"]


@wrong("top_average_chain", "too loose")
def _():  # keeps only the best term, as lecture 2 did
    return ["min(top) + log(N) / eta", "A + log(N / i) / eta"]


@right("top_average_chain")
def _():
    return [DROPPED, "A - log(i / N) / eta"]


@wrong("few_beat_hedge", "Step C is false")
def _():
    return "H E B C D"


@wrong("few_beat_hedge", "Step A is false")
def _():
    return "G A B D"


@wrong("few_beat_hedge", "Step F is false")
def _():
    return "F H E B G D"


@wrong("few_beat_hedge", "Step B is true, but does not follow yet")
def _():
    return "G E B H D"


@right("few_beat_hedge")
def _():
    return "G E H B D"


@wrong("best_quantile_promise", "may fall again")
def _(totals, T):
    N, best = len(totals), (0, np.inf)
    for i, total in enumerate(sorted(totals), 1):
        promise = total + 2 * np.sqrt(T * np.log(N / i))
        if promise > best[1]:
            break
        best = i, promise
    return best


@wrong("best_quantile_promise", "always returns rank N")
def _(totals, T):  # the best total at every rank
    return promise([min(totals)] * len(totals), T)


@wrong("weights_with_copies", "at every rate")
def _(totals, counts, eta):
    with np.errstate(all="ignore"):
        w = counts * np.exp(-eta * totals + min(totals))
        return w / sum(w)


@wrong("master_mixture", "largest exponent 0")
def _(proposals, losses, eta):
    return mixtures(proposals, losses, eta, slice, shift=max)


@wrong("tight_quantile_game", "of the weight")
def _(T, N, i, eta):  # the gap stops growing a little too soon
    return np.outer(np.arange(T) < 5.1 / eta, np.arange(N) >= i)


@wrong("implied_rates", "Test the totals for a tie")
def _(learner, losses):  # relies on 0 / 0
    p, L = hl.play(learner, losses).weights, losses.cumsum(axis=0) - losses
    with np.errstate(all="ignore"):
        return np.log(p[:, 0] / p[:, 1]) / (L[:, 1] - L[:, 0])


@wrong("implied_rates", "should be negative")
def _(learner, losses):
    return np.abs(list(stepped_rates(learner, losses)))


@wrong("quantile_break_even", "before k = 999")
def _(share, c):
    k = break_even(share, c)
    return k if k < 500 else None


@wrong("best_quantile_promise", "share a rank")
def _(totals, T):
    ranks = np.searchsorted(np.sort(totals), totals) + 1
    values = totals + 2 * np.sqrt(T * np.log(len(totals) / ranks))
    return ranks[values.argmin()], values.min()


@wrong("weights_with_copies", "At a tiny rate")
def _(totals, counts, eta):
    w = counts * np.exp(totals.min() - totals) ** eta
    return w / w.sum()


@wrong("implied_rates", "weight is tiny")
def _(learner, losses):
    logs = np.log(np.maximum(hl.play(learner, losses).weights, 1e-12))
    lead = np.append(0, np.cumsum(losses[:-1, 1] - losses[:-1, 0]))
    return (logs[:, 0] - logs[:, 1]) / np.where(lead == 0, np.nan, lead)


@wrong("tight_quantile_game", "only one round")
def _(T, N, i, eta):
    losses = np.zeros((T, N))
    losses[1:, i:] = 1
    return losses


@wrong("weights_with_copies", "very many copies")
def _(totals, counts, eta):
    x = eta * (totals - totals.min())
    w = np.where(x < 32, counts * np.exp(-x), 0)
    return w / w.sum()


@wrong("master_mixture", "never regains its weight", kind="underflow")
def _(proposals, losses, eta):
    q, rows = np.ones(proposals.shape[1]), []
    with np.errstate(all="ignore"):
        for P, l in zip(proposals, losses, strict=True):
            q = q / q.sum()
            rows.append(q @ P)
            q = q * np.exp(-eta * (P @ l - min(P @ l)))
    return np.array(rows)


@wrong("tight_quantile_game", "Against the best expert")
def _(T, N, i, eta):
    return np.tile(np.arange(N) >= int(i / N * N), (T, 1))


@wrong("implied_rates", "large and close")
def _(learner, losses):
    p, totals = hl.play(learner, losses).weights, losses.cumsum(axis=0) - losses
    pairs = zip(p, totals[:, 0], totals[:, 1], strict=True)
    return [np.nan if np.isclose(a, b) else np.log(w[0] / w[1]) / (b - a) for w, a, b in pairs]


@wrong("quantile_break_even", "as if M were 2 there")
def _(share, c):
    for k in count(1):
        M = int(math.log2(math.log(2**k) / math.log1p(1 / (2**k - 1))) / 2) + 2
        if 3 * (-math.log(share)) ** 0.5 + 2 * math.log(M) ** 0.5 < c * math.log(2**k) ** 0.5:
            return k


@wrong("tight_quantile_game", "too few to include rank")
def _(T, N, i, eta):
    return np.tile(np.arange(N) >= max(i - 1, 1), (T, 1))
