"""Answers to sheet 6."""

import math

import numpy as np

import hedgelab as hl

from . import right, wrong


def excess(outcomes, probs):
    """The excess losses of all experts but the best, a column each."""
    order = np.argsort(probs @ outcomes)
    return outcomes[:, order[1:]] - outcomes[:, order[:1]]


@right("bernstein_constant")
def _(outcomes, probs, beta):
    columns = sorted(outcomes.T, key=lambda column: np.average(column, weights=probs))
    B = 0
    for column in columns[1:]:
        pairs = list(zip(probs, column - columns[0], strict=True))
        B = max(B, sum(p * x * x for p, x in pairs) / sum(p * x for p, x in pairs) ** beta)
    return B


@wrong("bernstein_constant", "variance")
def _(outcomes, probs, beta):
    X = excess(outcomes, probs)
    return max(probs @ (X - probs @ X) ** 2 / (probs @ X) ** beta)


@wrong("bernstein_constant", "its own mean")
def _(outcomes, probs, beta):
    X = excess(outcomes, probs)
    return max(probs @ X**2) / min(probs @ X) ** beta


@wrong("bernstein_constant", "runner-up")
def _(outcomes, probs, beta):
    x = excess(outcomes, probs)[:, 0]
    return probs @ x**2 / (probs @ x) ** beta


@wrong("bernstein_constant", "Leave that expert out", kind="nan")
def _(outcomes, probs, beta):
    X = outcomes - outcomes[:, [np.argmin(probs @ outcomes)]]
    return np.max(probs @ X**2 / (probs @ X) ** beta)


@wrong("bernstein_constant", "one fixed expert", kind="per-round-best")
def _(outcomes, probs, beta):
    X = (outcomes - outcomes.min(axis=1)[:, None])[:, np.argsort(probs @ outcomes)[1:]]
    return max(probs @ X**2 / (probs @ X) ** beta)


@wrong("bernstein_constant", "first expert")
def _(outcomes, probs, beta):
    X = outcomes[:, 1:] - outcomes[:, :1]
    return np.max(probs @ X**2 / (probs @ X) ** beta)


def final_regrets(learner, gaps, shared, T, N):
    games = [np.tile([shared] + [shared + gap] * (N - 1), (T, 1)) for gap in gaps]
    return hl.play(learner, games).regret[:, -1]


@right("steady_gap_exponent")
def _(learner, gaps, shared, T, N):
    x, y = np.log10(gaps), np.log10(final_regrets(learner, gaps, shared, T, N))
    return np.cov(x, y)[0, 1] / np.var(x, ddof=1)


@wrong("steady_gap_exponent", "linear axes")
def _(learner, gaps, shared, T, N):
    return np.polyfit(gaps, final_regrets(learner, gaps, shared, T, N), 1)[0]


@wrong("steady_gap_exponent", "shared loss")
def _(learner, gaps, shared, T, N):
    return np.polyfit(np.log(gaps), np.log(final_regrets(learner, gaps, 0, T, N)), 1)[0]


@wrong("steady_gap_exponent", "logarithm", kind="log-base")
def _(learner, gaps, shared, T, N):
    return np.polyfit(np.log2(gaps), np.log(final_regrets(learner, gaps, shared, T, N)), 1)[0]


@wrong("steady_gap_exponent", "swapped")
def _(learner, gaps, shared, T, N):
    return np.polyfit(np.log(final_regrets(learner, gaps, shared, T, N)), np.log(gaps), 1)[0]


def mix_loss(p, l, eta):
    if math.isinf(eta):
        return min(x for w, x in zip(p, l, strict=True) if w)
    terms = [math.log(w) - eta * x for w, x in zip(p, l, strict=True) if w]
    return -np.logaddexp.reduce(terms) / eta


@right("mixability_gap_of_round")
def _(p, l, eta):
    return sum(p * l) - mix_loss(p, l, eta)


@wrong("mixability_gap_of_round", "underflows to 0", kind="underflow")
def _(p, l, eta):
    if eta == np.inf:
        return p @ l - l[p > 0].min()
    return p @ l + np.log(p @ np.exp(-eta * l)) / eta


@wrong("mixability_gap_of_round", "no weight")
def _(p, l, eta):
    return p @ l - (l.min() if eta == np.inf else mix_loss(p, l, eta))


@wrong("mixability_gap_of_round", "sign", kind="sign")
def _(p, l, eta):
    return mix_loss(p, l, eta) - p @ l


@wrong("mixability_gap_of_round", "This is the mix loss")
def _(p, l, eta):
    return mix_loss(p, l, eta)


@wrong("mixability_gap_of_round", "modifies its input", kind="modifies-input")
def _(p, l, eta):
    l -= l[p > 0].min()
    return p @ l - mix_loss(p, l, eta)


@wrong("mixability_gap_of_round", "one that counts", kind="underflow")
def _(p, l, eta):
    l = l - l.min()
    return p @ l if eta == np.inf else p @ l + np.log(p @ np.exp(-eta * l)) / eta


@wrong("mixability_gap_of_round", "branch of its own", kind="nan")
def _(p, l, eta):
    p, l = p[p > 0], l[p > 0] - l[p > 0].min()
    return p @ l + np.log(p @ np.exp(-eta * l)) / eta


def round_gaps(losses, mix=None):
    gaps = []
    for t, l in enumerate(losses):
        if sum(gaps) > 0:
            eta = math.log(len(l)) / sum(gaps)
            x = -eta * losses[:t].sum(axis=0)
            p = hl.softmin(-x)
            m = (np.logaddexp.reduce(x) - np.logaddexp.reduce(x - eta * l)) / eta
            gaps.append(p @ l - (mix(p, l, eta) if mix else m))
        else:
            gaps.append(l.mean() - l.min())
    return gaps


@right("adahedge_total_gaps")
def _(losses):
    return list(np.cumsum(round_gaps(losses)))


@wrong("adahedge_total_gaps", "running totals")
def _(losses):
    return round_gaps(losses)


@wrong("adahedge_total_gaps", "not evenly")
def _(losses):
    return np.cumsum(round_gaps(losses, lambda p, l, eta: mix_loss(0 * p + 1 / len(p), l, eta)))


@wrong("adahedge_total_gaps", "hedgelab's own", kind="calls-hedgelab")
def _(losses):
    rates = hl.play(hl.AdaHedge(), np.vstack([losses, losses[:1]])).rates
    return np.log(losses.shape[1]) / rates[1:]


def largest_regret(best, N):
    R = 0
    for _ in range(200):
        R = 2 * math.sqrt((best + R) * math.log(N)) + 4 / 3 * math.log(N) + 2
    return R


right("adahedge_small_loss_bound")(largest_regret)


@wrong("adahedge_small_loss_bound", "at most H_T")
def _(best, N):
    return 2 * np.sqrt(best * np.log(N)) + 4 / 3 * np.log(N) + 2


@wrong("adahedge_small_loss_bound", "total loss")
def _(best, N):
    return (np.sqrt(np.log(N)) + np.sqrt(best + 7 / 3 * np.log(N) + 2)) ** 2


@wrong("adahedge_small_loss_bound", "smaller root")
def _(best, N):
    b = 4 / 3 * np.log(N) + 2
    return min(np.roots([1, -2 * b - 4 * np.log(N), b**2 - 4 * best * np.log(N)]))


@right("bernstein_game_to_order")
def _(gap, B):
    if B <= 1:
        return [[0, B], [0, 0]], [gap / B, 1 - gap / B]
    q = B * gap
    return [[0, 1], [1, 0], [1, 1]], [(q + gap) / 2, (q - gap) / 2, 1 - q]


@wrong("bernstein_game_to_order", "negative")
def _(gap, B):
    q = B * gap
    return [[0, 1], [1, 0], [0.5, 0.5]], [(q + gap) / 2, (q - gap) / 2, 1 - q]


@wrong("bernstein_game_to_order", "[0, 1]")
def _(gap, B):
    return [[0, B], [0, 0]], [gap / B, 1 - gap / B]


@wrong("bernstein_game_to_order", "smallest B is")
def _(gap, B):
    return [[0, gap]], [1]


@wrong("bernstein_game_to_order", "first expert", kind="sign")
def _(gap, B):
    s = math.sqrt(B * gap)
    return [[s, 0], [0, s]], [(1 + gap / s) / 2, (1 - gap / s) / 2]


@right("adahedge_needless_doubt")
def _(T):
    return ([[0, 1]] * 2 + [[0, 1], [1, 0]] * T)[:T]


@right("adahedge_needless_doubt")
def _(T):
    return [[0, 0.25]] + [[t % 2, 1 - t % 2] for t in range(T - 1)]


@wrong("adahedge_needless_doubt", "FTL's regret")
def _(T):
    return hl.games.ftl_trap(T)


@wrong("adahedge_needless_doubt", "Ties")
def _(T):
    return [[t % 2, 1 - t % 2] for t in range(T)]


@wrong("adahedge_needless_doubt", "little doubt")
def _(T):
    return hl.games.steady_gap(T, 2, 1 / math.sqrt(T))


def tree(signal, depth=12):
    """For 0 to `depth` disagreements: the pseudo-regret and the mean regret, without hedgelab."""
    chance, lead, D, paid = np.ones(1), np.zeros(1), np.zeros(1), np.zeros(1)
    pseudo, regret = [0.0], [0.0]
    for k in range(depth):
        eta = math.log(2) / D if k else np.ones(1)
        worse = 1 / (1 + np.exp(eta * lead))
        h = np.concatenate([worse, 1 - worse])  # the first expert wins, or loses
        eta = np.tile(eta, 2)
        D = np.tile(D, 2) + h + (np.log1p(h * np.expm1(-eta)) / eta if k else 0)
        paid = np.tile(paid, 2) + np.concatenate([worse, -worse])
        lead = np.concatenate([lead + 1, lead - 1])
        chance = np.concatenate([chance * (1 + signal), chance * (1 - signal)]) / 2
        pseudo.append(chance @ paid)
        regret.append(chance @ (paid + np.maximum(-lead, 0)))
    return pseudo, regret


def over_counts(values, T, q):
    counts = range(min(T + 1, len(values)))
    return sum(math.comb(T, k) * q**k * (1 - q) ** (T - k) * values[k] for k in counts)


@right("disagreement_pseudo_regret")
def _(T, gap, q):
    return over_counts(tree(gap / q, depth=15)[0], T, q)


@wrong("disagreement_pseudo_regret", "mean regret")
def _(T, gap, q):
    return over_counts(tree(gap / q)[1], T, q)


@wrong("disagreement_pseudo_regret", "given that the experts disagree")
def _(T, gap, q):
    return over_counts(tree(gap)[0], T, q)


@wrong("disagreement_pseudo_regret", "off by one", kind="off-by-one")
def _(T, gap, q):
    return over_counts(tree(gap / q)[0][1:], T, q)


@wrong("disagreement_pseudo_regret", "average over it")
def _(T, gap, q):
    return tree(gap / q)[0][round(q * T)]


@wrong("bernstein_constant", "Square first")
def _(outcomes, probs, beta):
    b = (probs @ outcomes).argmin()
    X = np.delete(outcomes - outcomes[:, [b]], b, 1)
    return np.max((probs @ X) ** 2 / (probs @ X) ** beta)


@wrong("bernstein_constant", "whole ratio")
def _(outcomes, probs, beta):
    b = (probs @ outcomes).argmin()
    X = np.delete(outcomes - outcomes[:, [b]], b, 1)
    return np.max((probs @ X**2 / (probs @ X)) ** beta)


@wrong("steady_gap_exponent", "pay the shared loss")
def _(learner, gaps, shared, T, N):
    r = [hl.play(learner, hl.games.steady_gap(T, N, shared + g)).regret[-1] for g in gaps]
    return np.polyfit(np.log(gaps), np.log(r), 1)[0]


@wrong("mixability_gap_of_round", "even average")
def _(p, l, eta):
    p, l = p[p > 0], l[p > 0]
    l = l - l.min()
    if eta == np.inf:
        return p @ l
    return p @ l + np.log(np.mean(np.exp(-eta * l))) / eta


@wrong("mixability_gap_of_round", "mix loss to be 0")
def _(p, l, eta):
    if eta == np.inf:
        return p @ l
    p, l = p[p > 0], l[p > 0]
    l = l - l.min()
    return p @ l + np.log(p @ np.exp(-eta * l)) / eta


@wrong("mixability_gap_of_round", "overflow")
def _(p, l, eta):
    l = l - l[p > 0].min()
    if eta == np.inf:
        return p @ l
    return p @ l + np.log(p @ np.exp(-eta * l)) / eta


@wrong("mixability_gap_of_round", "large rate as infinite")
def _(p, l, eta):
    if eta > 500:
        return p @ l - l[p > 0].min()
    return p @ l + np.log(p @ np.exp(-eta * l)) / eta


@wrong("adahedge_small_loss_bound", "square root of H_T")
def _(best, N):
    a = np.log(N)
    return np.sqrt(a) + np.sqrt(best + 7 / 3 * a + 2)


@wrong("adahedge_small_loss_bound", "belong in the quadratic")
def _(best, N):
    a = np.log(N)
    return 2 * a + 2 * np.sqrt(a * a + a * best) + 4 / 3 * a + 2


@wrong("leader_bernstein_chain", "too loose")
def _():
    return ["1 / (1 - M)", "gap / (lam * gap - lam**2 * m2)"]


@wrong("leader_bernstein_chain", "Line 2 is false")
def _():
    return ["gap * M", "gap / (lam * gap - lam**2 * m2)"]


@wrong("leader_bernstein_chain", "too loose")
def _():
    return ["gap / (1 - M)", "gap / (lam * gap - lam**2 * m2 / 2)"]


@wrong("leader_bernstein_chain", "too loose")
def _():
    return ["gap / (1 - M)", "gap / (lam * gap + lam**2 * m2)"]


@wrong("leader_bernstein_chain", "Line 2 is false")
def _():  # only in a corner of the ranges
    return ["gap * M**4 / (1 - M)", "gap / (lam * gap - lam**2 * m2)"]


@wrong("leader_bernstein_chain", "in other words")
def _():
    return ["gap / (1 - M)", "2 / lam"]


@right("leader_bernstein_chain")
def _():
    return ["gap / 2 + gap * M / (1 - M)", "1 / (lam * (1 - 0.6 * lam * m2 / gap))"]


@wrong("large_losses_order", "Step A is false")
def _():
    return "G D I B A E C"


@wrong("large_losses_order", "Step J is false")
def _():
    return "G D I B H E J C"


@wrong("large_losses_order", "Step F is false")
def _():
    return "F B"


@wrong("large_losses_order", "Step E is true, but")
def _():
    return "D G I B E C"


@right("large_losses_order")
def _():
    return "H D G I B E C"


@wrong("bernstein_constant", "chosen as if the outcomes were equally likely")
def _(outcomes, probs, beta):
    best = outcomes.mean(axis=0).argmin()
    excess = np.delete(outcomes - outcomes[:, [best]], best, axis=1)
    return np.max(probs @ excess**2 / abs(probs @ excess) ** beta)


@wrong("steady_gap_exponent", "last expert is best")
def _(learner, gaps, shared, T, N):
    games = [shared + hl.games.steady_gap(T, N, gap)[:, ::-1] for gap in gaps]
    return np.polyfit(np.log(gaps), np.log(hl.play(learner, games).regret[:, -1]), 1)[0]


@wrong("mixability_gap_of_round", "tiny weight")
def _(p, l, eta):
    return p @ l - mix_loss(p[p > 1e-12], l[p > 1e-12], eta)


@wrong("mixability_gap_of_round", "very large rate")
def _(p, l, eta):
    return p @ l - mix_loss(p, l, math.inf if eta > 10_000 else eta)


@wrong("adahedge_total_gaps", "rate is huge", kind="underflow")
def _(losses):
    return np.cumsum(round_gaps(losses, lambda p, l, eta: -np.log(p @ np.exp(-eta * l)) / eta))


@wrong("bernstein_game_to_order", "A probability is negative")
def _(gap, B):
    s = math.sqrt(B * gap)
    return [[0, s], [s, 0]], [1 + gap / s / 2, -gap / s / 2]


@wrong("disagreement_pseudo_regret", "wrong column")
def _(T, gap, q):  # compares with the second expert
    return over_counts(tree(gap / q)[0], T, q) - T * gap


@right("leader_bernstein_chain")
def _():  # the slack in Markov's inequality pays for round 1
    return ["gap * M / (1 - M)", "gap / (lam * gap - lam**2 * m2)"]


@wrong("steady_gap_exponent", "array of integers")
def _(learner, gaps, shared, T, N):
    games = np.full((len(gaps), T, N), shared)
    games[:, :, 1:] = shared + gaps[:, None, None]
    return np.polyfit(np.log(gaps), np.log(hl.play(learner, games).regret[:, -1]), 1)[0]


@wrong("mixability_gap_of_round", "needs no floor")
def _(p, l, eta):
    p, l = p[p > 0], l[p > 0] - l[p > 0].min()
    return p @ l + (math.log(p @ np.exp(-eta * l) + 1e-12) / eta if eta < math.inf else 0)


@wrong("adahedge_total_gaps", "missing from the sum")
def _(losses):
    L, D, totals = 0 * losses[0], 0.0, []
    for l in losses:
        x = l - l.min()
        if D > 0:
            eta = math.log(len(l)) / D
            p = hl.softmin(eta * L)
            D += p @ x + np.log(p @ np.exp(-eta * x)) / eta
        else:
            D += x.mean()
        L = L + l
        totals.append(D)
    return totals


@wrong("bernstein_constant", "another expert may demand more")
def _(outcomes, probs, beta):
    best = np.argmin(probs @ outcomes)
    x = np.delete(outcomes, best, axis=1).T - outcomes[:, best]
    worst = max(x, key=lambda row: probs @ row**2 / (probs @ row))
    return probs @ worst**2 / (probs @ worst) ** beta
