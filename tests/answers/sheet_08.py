import math

import numpy as np

import hedgelab as hl

from . import right, wrong


def regrets(weights, losses):
    return (weights * losses).sum(axis=1)[:, None] - losses


@wrong("score_against_set", "divides by the set's mass", kind="normalisation")
def _(weights, losses, prior, members):
    r = regrets(weights, losses)
    return (prior * r.sum(0))[members].sum(), (prior * (r**2).sum(0))[members].sum()


@wrong("score_against_set", "ignores the prior")
def _(weights, losses, prior, members):
    r = regrets(weights, losses)[:, members]
    return r.sum() / len(members), (r**2).sum() / len(members)


@wrong("score_against_set", "squares each expert's total")
def _(weights, losses, prior, members):
    R = regrets(weights, losses).sum(0)[members]
    return np.average(R, weights=prior[members]), np.average(R**2, weights=prior[members])


@wrong("score_against_set", "wrong sign", kind="sign")
def _(weights, losses, prior, members):
    r = -regrets(weights, losses)[:, members]
    return tuple(np.average(x.sum(0), weights=prior[members]) for x in (r, r**2))


@right("score_against_set")
def _(weights, losses, prior, members):
    mass, R, V = sum(prior[i] for i in members), 0, 0
    for p, l in zip(weights, losses, strict=True):
        for i in members:
            r = np.dot(p, l) - l[i]
            R, V = R + prior[i] / mass * r, V + prior[i] / mass * r * r
    return [R, V]


@wrong("prod_constant", "x = +a")
def _(a):
    return (a - math.log(1 + a)) / a**2


@wrong("prod_constant", "limit for small x")
def _(a):
    return 1 / 2


@wrong("prod_constant", "base 2", kind="log-base")
def _(a):
    return -(a + math.log2(1 - a)) / a**2


@wrong("prod_constant", "sign", kind="sign")
def _(a):
    return (a + math.log(1 - a)) / a**2


@wrong("prod_constant", "multiple of 0.01")
def _(a):
    x = np.arange(1, 100) / -100
    return np.max(((x - np.log1p(x)) / x**2)[x >= -a - 1e-9])


@right("prod_constant")
def _(a):
    return sum(a**n / (n + 2) for n in range(3000))


def exponents(R, V, etas):
    return R[:, None] * etas - V[:, None] * etas**2


def scaled(w):
    return w / w.sum()


@wrong("squint_next_weights", "every rate counts equally")
def _(R, V, prior, etas):
    x = exponents(R, V, etas)
    return scaled(prior * np.exp(x - x.max()).sum(axis=1))


@wrong("squint_next_weights", "each expert's exponents")
def _(R, V, prior, etas):
    x = exponents(R, V, etas)
    return scaled(prior * (etas * np.exp(x - x.max(axis=1)[:, None])).sum(axis=1))


@wrong("squint_next_weights", "each rate's exponents", kind="axis")
def _(R, V, prior, etas):
    x = exponents(R, V, etas)
    return scaled(prior * (etas * np.exp(x - x.max(axis=0))).sum(axis=1))


@wrong("squint_next_weights", "NaN", kind="underflow")
def _(R, V, prior, etas):
    return scaled(prior * (np.exp(exponents(R, V, etas)) @ etas))


@wrong("squint_next_weights", "overflow")
def _(R, V, prior, etas):
    x = exponents(R, V, etas)
    with np.errstate(all="ignore"):
        return scaled(prior * (np.exp(x - x[0].max()) @ etas))


@right("squint_next_weights")
def _(R, V, prior, etas):
    logs = np.log(prior) + np.logaddexp.reduce(exponents(R, V, etas) + np.log(etas), axis=1)
    return hl.softmin(-logs)


def bookmaker(losses, start, etas, factor, stake=None, late=False):
    """A table of gamblers, whose wealth is multiplied by factor(eta * r) in each round."""
    wealth, rows = np.array(start, dtype=float), []
    for l in [*losses, losses[0]]:
        p = scaled(wealth @ (etas if stake is None else stake))
        wealth *= factor((p @ l - l)[:, None] * etas)
        rows.append(p)
    return np.array(rows[1:] if late else rows[:-1])


def even(losses, etas):
    return np.ones((losses.shape[1], len(etas)))


def rounded(x):
    return np.exp(x - x * x)


@wrong("full_payout_weights", "current round", kind="current-round")
def _(losses, etas):
    return bookmaker(losses, even(losses, etas), etas, lambda x: 1 + x, late=True)


@wrong("full_payout_weights", "follow their stakes")
def _(losses, etas):
    return bookmaker(losses, even(losses, etas), etas, lambda x: 1 + x, np.ones(len(etas)))


@wrong("full_payout_weights", "sign of r", kind="sign")
def _(losses, etas):
    return bookmaker(losses, even(losses, etas), etas, lambda x: 1 - x)


@wrong("full_payout_weights", "This is Squint")
def _(losses, etas):
    return bookmaker(losses, even(losses, etas), etas, rounded)


@wrong("full_payout_weights", "includes our loss")
def _(losses, etas):
    wealth = np.cumprod(1 - losses[..., None] * etas, axis=0)
    return [scaled(w @ etas) for w in [np.ones_like(wealth[0]), *wealth[:-1]]]


@wrong("full_payout_weights", "so multiply")
def _(losses, etas):
    wealth, weights = np.ones((losses.shape[1], len(etas))), []
    for l in losses:
        weights.append(scaled(wealth @ etas))
        wealth += np.outer(weights[-1] @ l - l, etas)
    return weights


@right("full_payout_weights")
def _(losses, etas):
    rows = []
    for _ in losses:
        past = [(np.dot(p, l), l) for p, l in zip(rows, losses, strict=False)]
        stakes = [
            sum(eta * math.prod(1 + eta * (h - l[i]) for h, l in past) for eta in etas)
            for i in range(len(losses[0]))
        ]
        rows.append([stake / sum(stakes) for stake in stakes])
    return rows


def scores(losses):
    r = regrets(hl.play(hl.Squint(), losses).weights, losses)
    return r.cumsum(0), (r * r).cumsum(0), hl.Squint.grid(len(losses)).size * losses.shape[1]


@wrong("squint_closest_call", "only at the last round")
def _(losses):
    R, V, gamblers = scores(losses)
    return max(R[-1] / (2.5 * np.sqrt(V[-1] * np.log(gamblers)) + 2 * np.log(gamblers)))


@wrong("squint_closest_call", "naming the rate")
def _(losses):
    R, V, _ = scores(losses)
    C = np.log(losses.shape[1])
    return np.max(R / (2.5 * np.sqrt(V * C) + 2 * C))


@wrong("squint_closest_call", "base 2", kind="log-base")
def _(losses):
    R, V, gamblers = scores(losses)
    return np.max(R / (2.5 * np.sqrt(V * np.log2(gamblers)) + 2 * np.log2(gamblers)))


@wrong("squint_closest_call", "hedgelab's own", kind="calls-hedgelab")
def _(losses):
    R, V, _ = scores(losses)
    return np.max(R / hl.bounds.squint(V, len(losses), 1 / losses.shape[1]))


@wrong("squint_closest_call", "expert who ends best")
def _(losses):
    R, V, gamblers = scores(losses)
    i, C = R[-1].argmax(), np.log(gamblers)
    return max(R[:, i] / (2.5 * np.sqrt(V[:, i] * C) + 2 * C))


@right("squint_closest_call")
def _(losses):
    T, N = losses.shape
    player, C = hl.Player(hl.Squint(), N, T), math.log(N * hl.Squint.grid(T).size)
    R, V, ratios = np.zeros(N), np.zeros(N), []
    for l in losses:
        r = player.observe(l) - l
        R, V = R + r, V + r * r
        ratios += [a / (2.5 * math.sqrt(b * C) + 2 * C) for a, b in zip(R, V, strict=True)]
    return max(ratios)


@wrong("break_the_bank", "Lemma 8.1 holds")
def _(eta):
    return [0, 1]


@wrong("break_the_bank", "Lemma 8.1 holds", kind="sign")
def _(eta):
    return [0] + [1] * 99


@wrong("break_the_bank", "outweighs")
def _(eta):
    return [1, 0, 0, 0]


@wrong("break_the_bank", "must lie in [0, 1]")
def _(eta):
    return [5] + [0] * 99


@wrong("break_the_bank", "from 2 to 1000")
def _(eta):
    return np.arange(2000) == 0


@right("break_the_bank")
def _(eta):
    return [0.0] * 995 + [1.0] * 5


k = np.arange(1, 61)
SHARES = 1 / k - 1 / (k + 1)


@wrong("horizon_free_weights", "current round", kind="current-round")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior, SHARES), 0.5**k, rounded, late=True)


@wrong("horizon_free_weights", "same wealth")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior, k > 0), 0.5**k, rounded)


@wrong("horizon_free_weights", "start at 1", kind="off-by-one")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior, SHARES), 0.5 ** np.arange(60), rounded)


@wrong("horizon_free_weights", "ignore the prior")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior > 0, SHARES), 0.5**k, rounded)


@wrong("horizon_free_weights", "penalty for risk")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior, SHARES), 0.5**k, np.exp)


@right("horizon_free_weights")
def _(losses, prior):
    return bookmaker(losses, np.outer(prior, SHARES), 0.5**k, rounded).tolist()


def reversal(T, change):
    second = np.arange(T) < change
    return np.column_stack([~second, second])


@wrong("squint_trap", "ahead")
def _(T):
    return hl.games.ftl_trap(T)


@wrong("squint_trap", "comes earlier")
def _(T):
    return reversal(T, T // 2)


@wrong("squint_trap", "V against that expert")
def _(T):
    return hl.games.perfect_expert(T, 2)


@wrong("squint_trap", "must lie in [0, 1]")
def _(T):
    return 2.0 * reversal(T, T // 3)


@right("squint_trap")
def _(T):
    games = np.array([reversal(T, change) for change in range(T // 4, T // 2, T // 20)])
    return games[hl.play(hl.Squint(), games).regret[:, -1].argmax()]


@wrong("squint_constant_regret", "Step A holds")
def _():
    return "A", {"losses": [[0, 1], [1, 0]]}


@wrong("squint_constant_regret", "Step B holds")
def _():
    return "B", {"losses": [[0, 1], [1, 0]]}


@wrong("squint_constant_regret", "does not break it")
def _():
    return "C", {"losses": [[0, 1], [0, 0.5]]}


@right("squint_constant_regret")
def _():
    return "C", {"losses": hl.games.ftl_trap(5)}


@wrong("squint_mixture_chain", "Line 3 is false")
def _():  # takes the logarithm out of the mean, and so uses Jensen backwards
    return ["D + mean(x)", "D + log(K * W)"]


@wrong("squint_mixture_chain", "too loose")
def _():
    return ["D + log(sum(exp(x)))", "D + log(K * W)"]


@wrong("squint_mixture_chain", "Line 4 is false")
def _():
    return ["D + log(mean(exp(x)))", "D + log(W)"]


@wrong("squint_mixture_chain", "in other words")
def _():
    return ["D + log(mean(exp(x)))", "D + log(K)"]


@wrong("squint_mixture_chain", "Line 3 is false")
def _():  # only for weights that favour the leader
    return ["D + log(sum(exp(x))) / N", "D + log(K * W)"]


@right("squint_mixture_chain")
def _():
    return ["log(mean(exp(x + D)))", "log(W) + log(K) + D"]


@wrong("squint_closest_call", "Your K is 3")
def _(losses):  # asks for the grid of N rounds
    N, r = losses.shape[1], hl.play(hl.Squint(), losses).loss[:, None] - losses
    C = np.log(N * len(hl.Squint.grid(N)))
    return np.max(r.cumsum(0) / (2.5 * np.sqrt(C * (r * r).cumsum(0)) + 2 * C))


@wrong("squint_next_weights", "overflow")
def _(R, V, prior, etas):  # the shift leaves V out
    with np.errstate(all="ignore"):
        return scaled(prior * (np.exp(exponents(R, V, etas) - np.outer(R, etas).max()) @ etas))


@wrong("squint_closest_call", "where the regret is largest")
def _(losses):
    R, V, gamblers = scores(losses)
    C = np.log(gamblers)
    return R.max() / (2.5 * np.sqrt(V.flat[R.argmax()] * C) + 2 * C)


@wrong("squint_closest_call", "closest call of round 1")
def _(losses):
    R, V, gamblers = scores(losses)
    return max(R[0] / (2.5 * np.sqrt(V[0] * np.log(gamblers)) + 2 * np.log(gamblers)))


@wrong("break_the_bank", "grows, but only by")
def _(eta):
    return [0.69 / eta] + [0] * 999


@wrong("squint_trap", "never behind")
def _(T):  # the change comes too late for the other expert to overtake
    return reversal(T, int(0.55 * T))


@wrong("squint_closest_call", "has 5 rates")
def _(losses):
    R, V, gamblers = scores(losses)
    C = np.log(min(gamblers, 4 * losses.shape[1]))
    return np.max(R / (2.5 * np.sqrt(V * C) + 2 * C))


@wrong("squint_next_weights", "also has a large V")
def _(R, V, prior, etas):
    x = np.outer(R, etas) - np.outer(V, etas**2)
    with np.errstate(all="ignore"):
        return scaled(prior * (np.exp(x - x[R.argmax()].max()) @ etas))


@wrong("squint_closest_call", "rounds with a negative r")
def _(losses):
    R, _, gamblers = scores(losses)
    V = np.cumsum(np.maximum(np.diff(R, axis=0, prepend=0), 0) ** 2, axis=0)
    return np.max(R / (2.5 * np.sqrt(V * np.log(gamblers)) + 2 * np.log(gamblers)))


@wrong("squint_closest_call", "Identical experts")
def _(losses):
    R, V, gamblers = scores(losses)
    C = np.log([gamblers / sum(np.array_equal(a, b) for b in losses.T) for a in losses.T])
    return np.max(R / (2.5 * np.sqrt(V * C) + 2 * C))


@wrong("squint_mixture_chain", "(257, 2000)")  # false only in games that are both long and wide
def _():
    return ["D + log(sum(exp(x)) / N)", "D + W * log(K)"]


@wrong("full_payout_weights", "clipped or capped")
def _(losses, etas):
    N = losses.shape[1]
    wealth, rows = np.full((N, len(etas)), 1 / N), []
    for l in losses:
        rows.append(scaled(wealth @ etas))
        wealth = np.clip(wealth * (1 + np.outer(rows[-1] @ l - l, etas)), 0, 1)
    return np.array(rows)
