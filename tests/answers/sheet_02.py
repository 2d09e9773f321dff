"""Answers to sheet 2."""

import math
from functools import cache

import numpy as np

import hedgelab as hl

from . import right, wrong


@wrong("hedge_lags", "sign", kind="sign")
def _(p, eta):
    return np.log(p / p.max()) / eta


@wrong("hedge_lags", "must be 0")
def _(p, eta):
    return np.log(1 / p) / eta


@wrong("hedge_lags", "largest weight")
@wrong("hedge_lags", "leads over the worst")
def _(p, eta):
    L = np.log(p) / eta
    return L - L.min()


@wrong("hedge_lags", "logarithm", kind="log-base")
def _(p, eta):
    return np.log10(p.max() / p) / eta


@wrong("hedge_lags", "modifies its input", kind="modifies-input")
def _(p, eta):
    p /= p.max()
    return -np.log(p) / eta


@right("hedge_lags")
def _(p, eta):
    L = [-math.log(weight) / eta for weight in p]
    return [total - min(L) for total in L]


@wrong("hedge_for_range", "still the one for")
def _(T, N, a, b):
    return np.sqrt(8 * np.log(N) / T), (b - a) * np.sqrt(T * np.log(N) / 2)


@wrong("hedge_for_range", "squared")
def _(T, N, a, b):
    eta = np.sqrt(8 * np.log(N) / (T * (b - a)))
    return eta, 2 * np.log(N) / eta


@wrong("hedge_for_range", "upper end")
def _(T, N, a, b):
    eta = np.sqrt(8 * np.log(N) / T) / b
    return eta, 2 * np.log(N) / eta


@wrong("hedge_for_range", "logarithm", kind="log-base")
def _(T, N, a, b):
    eta = np.sqrt(8 * np.log2(N) / T) / (b - a)
    return eta, 2 * np.log2(N) / eta


@right("hedge_for_range")
def _(T, N, a, b):
    slope = T * (b - a) ** 2 / 8
    eta = (np.log(N) / slope) ** 0.5
    return [eta, np.log(N) / eta + eta * slope]


def totals(losses):
    return np.pad(losses.cumsum(axis=0), [(1, 0), (0, 0)])


@wrong("hedge_potentials", "underflow", kind="underflow")
def _(losses, eta):
    return -np.log(np.exp(-eta * totals(losses)).mean(axis=1)) / eta


@wrong("hedge_potentials", "first entry is missing", kind="off-by-one")
def _(losses, eta):
    L = losses.cumsum(axis=0)
    return (np.log(L.shape[1]) - np.logaddexp.reduce(-eta * L, axis=1)) / eta


@wrong("hedge_potentials", "1/N", kind="normalisation")
def _(losses, eta):
    return -np.logaddexp.reduce(-eta * totals(losses), axis=1) / eta


@wrong("hedge_potentials", "never added back")
def _(losses, eta):
    return [-np.log(np.mean(np.exp(-eta * (L - min(L))))) / eta for L in totals(losses)]


@right("hedge_potentials")
def _(losses, eta):
    log_weights, found = np.full(losses.shape[1], -math.log(losses.shape[1])), [0]
    for loss in losses:
        log_weights -= eta * loss
        found.append(-np.logaddexp.reduce(log_weights) / eta)
    return found


def normalised(w):
    return w / w.sum(axis=-1, keepdims=True)


@wrong("hedge_comeback", "NaN", kind="nan")
def _(losses, eta):
    return normalised(np.exp(-eta * totals(losses)[:-1]))


@wrong("hedge_comeback", "current round", kind="current-round")
def _(losses, eta):
    return [normalised(np.exp(-eta * (L - min(L)))) for L in losses.cumsum(axis=0)]


def patched(losses, eta, patch):
    weights = [normalised(np.ones(losses.shape[1]))]
    for loss in losses[:-1]:
        weights.append(patch(weights[-1] * np.exp(-eta * loss)))
    return weights


@wrong("hedge_comeback", "too early", kind="underflow")
def _(losses, eta):
    return patched(losses, eta, lambda w: normalised(w) + 1e-15)


@wrong("hedge_comeback", "too early", kind="underflow")
def _(losses, eta):
    return patched(losses, eta, lambda w: normalised(np.maximum(w, 1e-300)))


@wrong("hedge_comeback", "code you were given", kind="underflow")
def _(losses, eta):
    return patched(losses, eta, lambda w: normalised(w / w.max()))


@right("hedge_comeback")
def _(losses, eta):
    scores = -eta * totals(losses)[:-1]
    return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))


def regrets(eta, T):
    games = hl.games.ftl_trap(T), hl.games.perfect_expert(T, 2)
    return np.array([hl.play(hl.ConstantHedge(eta), game).regret for game in games])


@wrong("hedge_growth_exponent", "intercept")
def _(alpha, horizons):
    r = [regrets(T**-alpha, T)[:, -1].max() for T in horizons]
    return np.polynomial.polynomial.polyfit(np.log(horizons), np.log(r), 1)[0]


@wrong("hedge_growth_exponent", "its own rate")
def _(alpha, horizons):
    r = regrets(horizons[-1] ** -alpha, horizons[-1]).max(axis=0)[np.array(horizons) - 1]
    return np.polyfit(np.log(horizons), np.log(r), 1)[0]


@wrong("hedge_growth_exponent", "logarithm", kind="log-base")
def _(alpha, horizons):
    r = [regrets(T**-alpha, T)[:, -1].max() for T in horizons]
    return np.polyfit(np.log10(horizons), np.log(r), 1)[0]


@wrong("hedge_growth_exponent", "the trap alone")
def _(alpha, horizons):
    r = [regrets(T**-alpha, T)[0, -1] for T in horizons]
    return np.polyfit(np.log(horizons), np.log(r), 1)[0]


@right("hedge_growth_exponent")
def _(alpha, horizons):
    def worst(T):
        eta = T**-alpha
        perfect = sum(1 - math.tanh(eta * t / 2) for t in range(T)) / 2
        return max(perfect, 1 / 4 + (T - 1) * math.tanh(eta / 4) / 2)

    covariance = np.cov(np.log2(horizons), np.log2([worst(T) for T in horizons]))
    return covariance[0, 1] / covariance[0, 0]


@wrong("hedge_nemesis", "Step (d)")
def _(T, N):
    return hl.games.perfect_expert(T, N)


@wrong("hedge_nemesis", "Step (c)")
def _(T, N):
    return hl.games.copies(hl.games.ftl_trap(T), N // 2)


@wrong("hedge_nemesis", "Step (c)")
def _(T, N):  # a whole team runs away
    return hl.games.copies([*hl.games.ftl_trap(T - 60), *[(0, 1)] * 60], N // 2)


@wrong("hedge_nemesis", "Step (d)")
def _(T, N):  # one expert loses at a time
    return [*np.eye(N)[np.arange(T - 60) % N], *hl.games.perfect_expert(60, N)]


@wrong("hedge_nemesis", "[0, 1]")
def _(T, N):
    return 2 * hl.games.perfect_expert(T, N)


@right("hedge_nemesis")
def _(T, N):
    opening = hl.games.copies(hl.games.ftl_trap(T - 70), N // 2).tolist()
    return opening + [[1] * (N - 1) + [0]] * 70


def chances(T):
    """The distribution of one expert's total."""
    return np.array([math.comb(T, j) / 2**T for j in range(T + 1)])


def at_least(T):
    return chances(T)[::-1].cumsum()[::-1]


@wrong("own_coins_regret", "not the regret")
def _(T, N):
    return np.sum(at_least(T)[1:] ** N)


@wrong("own_coins_regret", "one term too many", kind="off-by-one")
def _(T, N):
    return T / 2 - np.sum(at_least(T) ** N)


@wrong("own_coins_regret", "each round", kind="per-round-best")
def _(T, N):
    return T * (0.5 - 0.5**N)


@wrong("own_coins_regret", "returned None", kind="returns-none")
def _(T, N):
    print(T / 2 - np.sum(at_least(T)[1:] ** N))


@right("own_coins_regret")
def _(T, N):  # by symmetry, the unluckiest expert is as far above T / 2
    worst = np.diff(chances(T).cumsum() ** N, prepend=0)
    return worst @ np.arange(T + 1) - T / 2


def by_recursion(T, weight):
    """The worst regret, given the leader's weight as a function of its lead."""

    @cache
    def most(rounds, lead):
        if rounds == 0:
            return 0
        p = weight(lead)
        widen = 1 - p + most(rounds - 1, lead + 1)
        return max(widen, p - 1 + most(rounds - 1, lead - 1)) if lead else widen

    return most(T, 0)


@wrong("hedge_exact_worst", "greedy")
def _(T, eta):
    return sum(1 / (1 + math.exp(eta * t)) for t in range(T))


@wrong("hedge_exact_worst", "sign", kind="sign")
def _(T, eta):
    return by_recursion(T, lambda lead: 1 / (1 + math.exp(eta * lead)))


@wrong("hedge_exact_worst", "upper bound")
def _(T, eta):
    return np.log(2) / eta + eta * T / 8


@wrong("hedge_exact_worst", "hedgelab's own", kind="calls-hedgelab")
def _(T, eta):
    return hl.worst_case(hl.ConstantHedge(eta), T, levels=(0, 1), budget=200).regret


@right("hedge_exact_worst")
def _(T, eta):
    return by_recursion(T, lambda lead: 1 / (1 + math.exp(-eta * lead)))


@right("hedge_exact_worst")
def _(T, eta):  # k returns to a tie, then one expert runs away
    laggard = 1 / (1 + np.exp(eta * np.arange(T + 1)))
    return max(k * (0.5 - laggard[1]) + laggard[: T - 2 * k].sum() for k in range(T // 2 + 1))


@wrong("hedge_lags", "divide by it")
def _(p, eta):
    return eta * (np.log(max(p)) - np.log(p))


@wrong("hedge_comeback", "returns too early", kind="underflow")
def _(losses, eta):
    weights = [np.ones(losses.shape[1]) / losses.shape[1]]
    for loss in losses[:-1]:
        w = weights[-1] * np.exp(-eta * loss) + 1e-15
        weights.append(w / w.sum())
    return weights


@wrong("hedge_growth_exponent", "minus alpha", kind="sign")
def _(alpha, horizons):
    def larger(T):
        games = [hl.games.ftl_trap(T), hl.games.perfect_expert(T, 2)]
        return hl.play(hl.ConstantHedge(T**alpha), games).regret[:, -1].max()

    return np.polyfit(np.log(horizons), np.log([larger(T) for T in horizons]), 1)[0]


@wrong("own_coins_regret", "at least k", kind="off-by-one")
def _(T, N):
    above = [sum(math.comb(T, j) for j in range(k + 1, T + 1)) / 2**T for k in range(1, T + 1)]
    return T / 2 - sum(q**N for q in above)


@wrong("hedge_comeback", "returns too early", kind="underflow")
def _(losses, eta):
    weights = [np.ones(losses.shape[1]) / losses.shape[1]]
    for loss in losses[:-1]:
        w = (weights[-1] * np.exp(-eta * loss)).clip(1e-16)
        weights.append(w / w.sum())
    return weights


@wrong("hedge_lags", "behind expert 1")
def _(p, eta):
    return (np.log(p[0]) - np.log(p)) / eta


@wrong("hedge_for_range", "smaller rate")
def _(T, N, low, high):
    b = high - low
    return b * np.sqrt(8 * np.log(N) / T), b * np.sqrt(T * np.log(N) / 2)


@wrong("hedge_potentials", "largest total")
def _(losses, eta):
    L = np.vstack([0 * losses[0], losses.cumsum(axis=0)])
    worst = L.max(axis=1)
    return worst - np.log(np.exp(-eta * (L.T - worst)).mean(axis=0)) / eta


@wrong("hedge_potentials", "wrong sign")
def _(losses, eta):
    L = np.vstack([0 * losses[0], losses.cumsum(axis=0)])
    best = L.min(axis=1)
    return -best - np.log(np.exp(-eta * (L.T - best)).mean(axis=0)) / eta


@wrong("hedge_chord_chain", "Line 2 is false")
def _():
    return ["sum(Z - 1)", "...", "..."]


@wrong("hedge_chord_chain", "Line 2 is false")
def _():
    return ["1 - sum(Z)", "...", "..."]


@wrong("hedge_chord_chain", "Is a sum missing")
def _():
    return ["1 - Z", "eta * m", "eta * Phi"]


@wrong("hedge_chord_chain", "Line 3 is false")
def _():
    return ["sum(1 - Z)", "sum(m)", "Phi"]


@wrong("hedge_chord_chain", "too loose")
def _():
    return ["sum(1 / Z - 1)", "eta * sum(m)", "eta * Phi"]


@right("hedge_chord_chain")
def _():
    return ["-sum(log(Z))", "sum(eta * m)", "Phi * eta"]


@wrong("hedge_variance_flaw", "Step B holds")
def _():
    return ("B", {"p": [0.1, 0.9], "l": [0, 1], "eta": 2})


@wrong("hedge_variance_flaw", "Step E holds")
def _():
    return ("E", {"p": [0.1, 0.9], "l": [0, 1], "eta": 2})


@wrong("hedge_variance_flaw", "does not break it")
def _():
    return ("C", {"p": [0.5, 0.5], "l": [0, 1], "eta": 1})


@wrong("hedge_variance_flaw", "does not break it")
def _():
    return ("C", {"p": [0.9, 0.1], "l": [0, 1], "eta": 2})


@right("hedge_variance_flaw")
def _():
    return ("C", {"p": [0.4, 0.4, 0.2], "l": [1, 0.9, 0.2], "eta": 0.5})


@wrong("hedge_for_range", "largest size")
def _(T, N, low, high):
    b = max(abs(low), abs(high))
    return np.sqrt(8 * np.log(N) / T) / b, b * np.sqrt(T * np.log(N) / 2)


@wrong("hedge_nemesis", "no single one gets away")
def _(T, N):
    losses = np.zeros((T, N))
    losses[0 : T - 100 : 2, : N // 2] = losses[1::2, N // 2 :] = losses[-100:, N // 2 :] = 1
    return losses


@wrong("hedge_lags", "tiny weight")
def _(p, eta):
    L = -np.log(p + 1e-12) / eta
    return L - L.min()


@wrong("hedge_comeback", "largest exponent", kind="nan")
def _(losses, eta):
    scores = -eta * (losses.cumsum(axis=0) - losses)
    w = np.exp(scores - scores.min(axis=1, keepdims=True))
    return w / w.sum(axis=1, keepdims=True)


@wrong("hedge_nemesis", "all the experts lose the same")
def _(T, N):
    losses = np.zeros((T, N))
    losses[-100:, 1:] = 1
    return losses


@wrong("hedge_lags", "only just behind")
def _(p, eta):
    return np.where(np.isclose(p, p.max()), 0, np.log(p.max() / p) / eta)


@wrong("hedge_lags", "Python integer")
def _(p, eta):
    lags = np.full(len(p), eta)
    lags[:] = np.log(p.max() / p) / lags
    return lags


@wrong("hedge_potentials", "moderate", kind="underflow")
def _(losses, eta):
    L = np.vstack([0 * losses[0], losses.cumsum(axis=0)])
    shift = L.min(axis=1) * (eta > 50)
    return shift - np.log(np.exp(-eta * (L - shift[:, None])).mean(axis=1)) / eta


@wrong("own_coins_regret", "none is perfect")
def _(T, N):
    tails = np.cumsum([math.comb(T, j) / 2**T for j in range(T, 0, -1)])
    return T / 2 - (N <= 2**T) * np.sum(tails**N)


@wrong("own_coins_regret", "exact power")
def _(T, N):
    below = np.cumsum([math.comb(T, k) / 2**T for k in range(T)])
    return T / 2 - np.sum(np.exp(-N * below) if N > 1000 else (1 - below) ** N)


@wrong("hedge_potentials", "take turns to lose", kind="underflow")
def _(losses, eta):
    least = losses.min(axis=1)
    excess = (losses - least[:, None]).cumsum(axis=0)
    return np.append(0, least.cumsum() - np.log(np.exp(-eta * excess).mean(axis=1)) / eta)


@wrong("hedge_growth_exponent", "the other one can be worse")
def _(alpha, horizons):
    games = [
        hl.games.ftl_trap(T) if alpha < 0.5 else hl.games.perfect_expert(T, 2) for T in horizons
    ]
    regrets = [hl.play(hl.ConstantHedge(len(game) ** -alpha), game).regret[-1] for game in games]
    return np.polyfit(np.log(horizons), np.log(regrets), 1)[0]


@wrong("hedge_comeback", "One small edit")  # The cap shows only after hundreds of rounds' lag.
def _(losses, eta):
    lag, weights = np.zeros(losses.shape[1]), []
    for l in losses:
        weights.append(np.exp(-eta * lag) / np.exp(-eta * lag).sum())
        lag = np.minimum(lag + l - np.min(lag + l), 700)
    return np.array(weights)


@wrong("hedge_lags", "raised to a power", kind="underflow")
def _(p, eta):
    return -np.log((p / p.max()) ** (1 / eta))
