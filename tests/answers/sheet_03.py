"""Wrong and right answers to sheet 3."""

import math
import statistics

import numpy as np

import hedgelab as hl

from . import right, wrong


def roots(price):
    return price - math.sqrt(price**2 - 1), price + math.sqrt(price**2 - 1)


@wrong("tolerable_guesses", "Square it")
def _(T, price):
    return [T * x for x in roots(price)]


@wrong("tolerable_guesses", "ratios")
def _(T, price):
    return [x**2 for x in roots(price)]


@wrong("tolerable_guesses", "wrong order")
def _(T, price):
    return [T / x**2 for x in roots(price)]


@right("tolerable_guesses")
def _(T, price):
    return T * np.exp(2 * np.arccosh(price) * np.array([-1, 1]))


@wrong("potential_slope", "NaN", kind="nan")
def _(L, eta):
    q = hl.softmin(eta * L)
    return (-q @ np.log(q) - np.log(len(L))) / eta**2


@wrong("potential_slope", "underflow", kind="underflow")
def _(L, eta):
    w = np.exp(-eta * L)
    return np.log(w.mean()) / eta**2 + w @ L / w.sum() / eta


@wrong("potential_slope", "natural logarithm", kind="log-base")
def _(L, eta):
    return (-sum(x * math.log2(x) for x in hl.softmin(eta * L) if x) - math.log(len(L))) / eta**2


@wrong("potential_slope", "wrong sign", kind="sign")
def _(L, eta):
    return sum(x * math.log(len(L) * x) for x in hl.softmin(eta * L) if x) / eta**2


@wrong("potential_slope", "count every expert")
def _(L, eta):
    q = [x for x in hl.softmin(eta * L) if x]
    return -sum(x * math.log(len(q) * x) for x in q) / eta**2


@right("potential_slope")
def _(L, eta):
    log_q = -eta * L - np.logaddexp.reduce(-eta * L)
    return -np.exp(log_q) @ (log_q + np.log(L.size)) / eta**2


@wrong("falling_rate_weights", "rate of its own")
def _(losses, rates):
    return [hl.softmin(rates[:k] @ losses[:k]) for k in range(len(losses))]


@wrong("falling_rate_weights", "rate of round t - 1", kind="off-by-one")
def _(losses, rates):
    return [hl.softmin(rates[k - 1] * losses[:k].sum(axis=0)) for k in range(len(losses))]


@wrong("falling_rate_weights", "current round", kind="current-round")
def _(losses, rates):
    return [hl.softmin(eta * L) for eta, L in zip(rates, losses.cumsum(axis=0), strict=True)]


@wrong("falling_rate_weights", "underflow", kind="underflow")
def _(losses, rates):
    w = np.exp(-rates[:, None] * (losses.cumsum(axis=0) - losses))
    return w / w.sum(axis=1, keepdims=True)


@wrong("falling_rate_weights", "hedgelab's own", kind="calls-hedgelab")
def _(losses, rates):
    class Given(hl.Hedge):
        def rate(self, t, N, T):
            return rates[t.astype(int) - 1]

    return hl.play(Given(), losses).weights


@right("falling_rate_weights")
def _(losses, rates):
    x = -rates[:, None] * (losses.cumsum(axis=0) - losses)
    return np.exp(x - np.logaddexp.reduce(x, axis=1, keepdims=True))


def switch(T, n):
    return [[1, 0]] * n + [[0, 1]] * (T - n)


@wrong("first_impressions", "too close")
def _(T):
    return switch(T, T // 2)


@wrong("first_impressions", "too close")
def _(T):
    return hl.games.ftl_trap(T)


@wrong("first_impressions", "never behind")
def _(T):
    return hl.games.perfect_expert(T, 2)


@wrong("first_impressions", "wrong for longer")
def _(T):
    return switch(T, T // 10)


@right("first_impressions")
def _(T):
    return switch(T, round(0.28 * T))


def restarted(losses, lengths, learner):
    epochs = np.split(losses, np.cumsum(lengths))
    return np.vstack(
        [hl.play(learner(n), x).weights for n, x in zip(lengths, epochs, strict=False) if len(x)]
    )


@wrong("growing_epochs_weights", "does not know T")
def _(losses, b):
    return restarted(losses, b ** np.arange(7), lambda n: hl.ConstantHedge())


@wrong("growing_epochs_weights", "should be their lengths")
def _(losses, b):
    rows, start = [], 1
    for t in range(1, len(losses) + 1):
        start = t if t == start * b else start
        eta = np.sqrt(8 * np.log(losses.shape[1]) / start)
        rows.append(hl.softmin(eta * losses[start - 1 : t - 1].sum(axis=0)))
    return rows


@wrong("growing_epochs_weights", "earlier epochs")
def _(losses, b):
    lengths = [b**k for k in range(5) for _ in range(b**k)][: len(losses)]
    rates = np.sqrt(8 * np.log(losses.shape[1]) / np.array(lengths))
    return hl.softmin(rates[:, None] * (losses.cumsum(axis=0) - losses))


@wrong("growing_epochs_weights", "whatever b is")
def _(losses, b):
    return hl.play(hl.DoublingHedge(), losses).weights


@wrong("growing_epochs_weights", "removes the `max`")
def forgets_after_32_rounds(losses, b):
    rows, start, n = [], 0, 1
    for t in range(len(losses)):
        if t == start + n:
            start, n = t, b * n
        L = losses[max(start, t - 32) : t].sum(axis=0)
        rows.append(hl.softmin(np.sqrt(8 * np.log(len(L)) / n) * L))
    return rows


@right("growing_epochs_weights")
def _(losses, b):
    N = losses.shape[1]
    rows, w, length, played = [], np.ones(N), 1, 0
    for loss in losses:
        if played == length:
            w, length, played = np.ones(N), b * length, 0
        rows.append(w / w.sum())
        w, played = w * np.exp(-math.sqrt(8 * math.log(N) / length) * loss), played + 1
    return rows


def regret(game, rates):
    lead = np.cumsum(game[:, 1] - game[:, 0]) - (game[:, 1] - game[:, 0])
    p = 1 / (1 + np.exp(-rates * lead))
    return p @ game[:, 0] + (1 - p) @ game[:, 1] - game.sum(axis=0).min()


def worse(T, rates):
    return max(regret(hl.games.ftl_trap(T), rates), regret(hl.games.breakaway(T, T // 2), rates))


def line(horizons, regrets):
    return statistics.linear_regression(np.log(horizons), np.log(regrets))


@wrong("regret_growth_power", "trap alone")
def _(a, horizons):
    W = [regret(hl.games.ftl_trap(T), np.arange(1, T + 1) ** -a) for T in horizons]
    return line(horizons, W).slope


@wrong("regret_growth_power", "depend on the round")
def _(a, horizons):
    return line(horizons, [worse(T, T**-a) for T in horizons]).slope


@wrong("regret_growth_power", "one round ahead", kind="off-by-one")
def _(a, horizons):
    return line(horizons, [worse(T, np.arange(2, T + 2) ** -a) for T in horizons]).slope


@wrong("regret_growth_power", "logarithm", kind="log-base")
def _(a, horizons):
    W = [worse(T, np.arange(1, T + 1) ** -a) for T in horizons]
    return np.polyfit(np.log10(horizons), np.log(W), 1)[0]


@right("regret_growth_power")
def _(a, horizons):
    return line(horizons, [worse(T, np.arange(1, T + 1) ** -a) for T in horizons]).slope


@wrong("rising_rates", "above 0")
def _(T):
    return [0] * (T - 1) + [1], [[0, 1]] * T


@wrong("rising_rates", "never increase")
def _(T):
    return np.full(T, 5), hl.games.ftl_trap(T)


@wrong("rising_rates", "add up to too much")
def _(T):
    return np.arange(1, T + 1), hl.games.ftl_trap(T)


@wrong("rising_rates", "hardly hurts")
def _(T):
    return [1e-3] * (T - 1) + [1], hl.games.ftl_trap(T)


@wrong("rising_rates", "last rate is low")
def _(T):
    return np.linspace(1e-4, 1e-2, T), [[0, 1]] * T


@right("rising_rates")
def _(T):
    return [[(t / T) ** 10 for t in range(1, T + 1)], [[1, 0]] * T]


@wrong("restart_price", "only for b = 2")
def _(b):
    return 1 / (1 - b**-0.5)


@wrong("restart_price", "end of an epoch", kind="off-by-one")
def _(b):
    return math.sqrt((b**0.5 + 1) / (b**0.5 - 1))


@wrong("restart_price", "square root missing")
def _(b):
    return b + math.sqrt(b)


@right("restart_price")
def _(b):
    lengths = [b**k for k in range(250)]
    return sum(map(math.sqrt, lengths)) / math.sqrt(1 + sum(lengths[:-1]))


@wrong("potential_slope", "ignore the rate")
def _(L, eta):
    return (-sum(q * math.log(q) for q in hl.softmin(L) if q) - math.log(len(L))) / eta**2


@wrong("regret_growth_power", "lecture's factor")
def _(a, horizons):
    class Copied(hl.Hedge):
        def rate(self, t, N, T):
            return 2 * np.sqrt(np.log(N)) / t**a

    games = ([hl.games.ftl_trap(T), hl.games.breakaway(T, T // 2)] for T in horizons)
    W = [hl.play(Copied(), pair).regret[:, -1].max() for pair in games]
    return np.polyfit(np.log(horizons), np.log(W), 1)[0]


@wrong("rising_rates", "hardly hurts")
def _(T):
    return np.linspace(0.01, 1, T), hl.games.ftl_trap(T)


@wrong("potential_slope", "supplies the minus sign")
def _(L, eta):
    q = hl.softmin(-eta * L)
    return (-sum(x * np.log(x) for x in q if x) - np.log(len(L))) / eta**2


@wrong("falling_rate_weights", "NaN")
def _(losses, rates):
    L = losses.cumsum(axis=0) - losses
    w = np.exp(-rates[:, None] * (L - L.max(axis=1, keepdims=True)))
    return w / w.sum(axis=1, keepdims=True)


@wrong("restart_price", "all the earlier epochs")
def _(b):
    return b / (b**0.5 - 1)


@wrong("weighted_regret_chain", "Line 2 is false")
def _():
    return ["sum(eta * m)", "..."]


@wrong("weighted_regret_chain", "Line 2 is false")
def _():
    return ["sum(eta * m) + sum(eta) / 8", "..."]


@wrong("weighted_regret_chain", "too loose")
def _():
    return ["sum(eta * m + eta**2)", "..."]


@wrong("weighted_regret_chain", "Line 3 is false")
def _():
    return ["sum(eta * m + eta**2 / 8)", "-log(W) + sum(eta**2) / 8"]


@wrong("weighted_regret_chain", "Line 3 is false")
def _():
    return ["sum(eta * m + eta**2 / 8)", "log(N / W)"]


@right("weighted_regret_chain")
def _():
    return ["eta @ (m + eta / 8)", "log(N / W) + eta @ eta / 8"]


@wrong("doubling_without_restarts", "Step B is false")
def _():
    return "B F"


@wrong("doubling_without_restarts", "Step E is false")
def _():
    return "D G C E A F"


@wrong("doubling_without_restarts", "Step I is false")
def _():
    return "G I H A D F"


@wrong("doubling_without_restarts", "Step F is true, but")
def _():
    return "G C H A F"


@right("doubling_without_restarts")
def _():
    return "G H A C D F"


@wrong("falling_rate_weights", "hedgelab's own", kind="calls-hedgelab")
def _(losses, rates):
    return [hl.play(hl.ConstantHedge(eta), losses).weights[k] for k, eta in enumerate(rates)]


@wrong("falling_rate_weights", "supplies the minus sign", kind="sign")
def _(losses, rates):
    return hl.softmin(-rates[:, None] * (losses.cumsum(axis=0) - losses))


def slope_of(w, eta):
    return (-sum(q * math.log(q) for q in w / w.sum() if q > 0) - math.log(len(w))) / eta**2


@wrong("potential_slope", "best expert may be anywhere")
def _(L, eta):
    return slope_of(np.exp(-eta * (L - L[0])), eta)


@wrong("potential_slope", "Does exp overflow")
def _(L, eta):
    return slope_of(np.exp(-eta * (L - L.max())), eta)


@wrong("potential_slope", "every exp underflow", kind="underflow")
def _(L, eta):
    return slope_of(np.exp(-eta * L), eta)


@wrong("growing_epochs_weights", "stop later")
def _(losses, b):
    weights, start = np.zeros_like(losses), 0
    for n in b ** np.arange(6):
        eta = np.sqrt(8 * np.log(losses.shape[1]) / n)
        for k in range(start, min(start + n, len(losses))):
            weights[k] = hl.softmin(eta * losses[start:k].sum(axis=0))
        start += n
    return weights


@wrong("rising_rates", "end only 2 apart")
def _(T):
    return [1e-4] * (T - 1) + [2], [[0, 2 / T]] * T


@wrong("potential_slope", "for its lag alone")
def _(L, eta):
    q = hl.softmin(eta * L[L.min() + 300 > L])
    return (-sum(x * math.log(x) for x in q if x) - math.log(len(L))) / eta**2


@wrong("falling_rate_weights", "just behind")
def _(losses, rates):
    L = losses.cumsum(axis=0) - losses
    return hl.softmin(np.where(rates > 50, 1e6, rates)[:, None] * L)


@wrong("rising_rates", "holds integers")
def _(T):
    rates = np.full(T, 2)
    rates[:-1] = 1e-6
    return rates, hl.games.perfect_expert(T, 2)


@wrong("potential_slope", "1 / q overflow")
def _(L, eta):
    q = hl.softmin(eta * L)
    q = q[q > 0]
    return (q @ np.log(1 / q) - np.log(len(L))) / eta**2


@wrong("rising_rates", "a lower one can be enough")
def _(T):
    return [1e-6] * (T - 1) + [1000], hl.games.perfect_expert(T, 2)


@wrong("first_impressions", "still does in the last")
def _(T):
    return switch(T, 2 * T // 5)


@wrong("potential_slope", "set the whole entropy to 0")
def _(L, eta):
    q = hl.softmin(eta * L)
    entropy = -q @ np.log(q) if q.min() > 0 else 0
    return (entropy - np.log(len(L))) / eta**2


@wrong("first_impressions", "wrong for longer")
def _(T):
    return switch(T, T // 20 * 5)


@wrong("regret_growth_power", "NaN for a long game")
def _(a, horizons):
    def regret(game):
        w = np.exp(-(np.arange(1.0, len(game) + 1)[:, None] ** -a) * (game.cumsum(axis=0) - game))
        return np.sum(w / w.sum(axis=1, keepdims=True) * game) - game.sum(axis=0).min()

    W = [max(regret(hl.games.ftl_trap(T)), regret(hl.games.breakaway(T, T // 2))) for T in horizons]
    return np.polyfit(np.log(horizons), np.log(W), 1)[0]


@wrong("growing_epochs_weights", "run out")
def _(losses, b):
    weights, start = np.full(losses.shape, 1 / losses.shape[1]), 0
    for n in b ** np.arange(6):
        epoch = losses[start : start + n]
        rate = np.sqrt(8 * np.log(losses.shape[1]) / n)
        if len(epoch):
            weights[start : start + n] = hl.softmin(rate * (epoch.cumsum(axis=0) - epoch))
        start += n
    return weights


@wrong("regret_growth_power", "any horizon so far")
def _(a, horizons):
    class Power(hl.Hedge):
        def rate(self, t, N, T):
            return t**-a

    worst, W = 0, []
    for T in horizons:
        for game in (hl.games.ftl_trap(T), hl.games.breakaway(T, T // 2)):
            worst = max(worst, hl.play(Power(), game).regret[-1])
        W.append(worst)
    return np.polyfit(np.log(horizons), np.log(W), 1)[0]
