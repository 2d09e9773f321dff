import itertools
import math

import numpy as np

import hedgelab as hl

from . import right, wrong


def played_out(mine, theirs, called=2, folded=1):
    s = np.sign(theirs - mine)
    rows = []
    for option in ["bet", "call", "fold"]:
        rows.append([])
        for bets, calls in itertools.product([False, True], repeat=2):
            if option == "bet":
                rows[-1].append(called * s if calls else -1)
            else:
                rows[-1].append(s if not bets else called * s if option == "call" else folded)
    return rows


@wrong("deal_losses", "two chips")
def _(first_card, second_card):
    return played_out(first_card, second_card, called=1)


@wrong("deal_losses", "at the start")
def _(first_card, second_card):
    return played_out(first_card, second_card, folded=0)


@wrong("deal_losses", "wrong sign", kind="sign")
def _(first_card, second_card):
    return -np.array(played_out(first_card, second_card))


@right("deal_losses")
def _(first_card, second_card):
    return played_out(first_card, second_card)


def mean_over(deals, table, first_plans, second_plans):
    deals = list(deals)
    return [
        [np.mean([table[c, d, a[c], b[d]] for c, d in deals]) for b in second_plans]
        for a in first_plans
    ]


@wrong("plan_matrix", "same card")
def _(table, first_plans, second_plans):
    return mean_over(np.ndindex(table.shape[:2]), table, first_plans, second_plans)


@wrong("plan_matrix", "both ways")
def _(table, first_plans, second_plans):
    return mean_over(itertools.combinations(range(len(table)), 2), table, first_plans, second_plans)


@wrong("plan_matrix", "only their own")
def _(table, first_plans, second_plans):
    deals = list(itertools.permutations(range(len(table)), 2))
    return [
        [np.mean([table[c, d, a[c], b[c]] for c, d in deals]) for b in second_plans]
        for a in first_plans
    ]


@right("plan_matrix")
def _(table, first_plans, second_plans):
    return mean_over(np.argwhere(1 - np.eye(len(table))), table, first_plans, second_plans)


def rounds(n, m, epsilon, eta=1, whole=math.ceil):
    root = math.sqrt(math.log(n)) + math.sqrt(math.log(m))
    return whole((root / epsilon) ** 2 / 2), whole((math.log(n * m) / eta + eta / 2) / epsilon)


@wrong("rounds_needed", "ignores the spread")
def _(n, m, spread, tolerance):
    return rounds(n, m, tolerance)


@wrong("rounds_needed", "better rate")
def _(n, m, spread, tolerance):
    return rounds(n, m, tolerance / spread, eta=0.5)


@wrong("rounds_needed", "rounded down", kind="off-by-one")
def _(n, m, spread, tolerance):
    return rounds(n, m, tolerance / spread, whole=int)


@right("rounds_needed")
def _(n, m, spread, tolerance):
    return list(rounds(n, m, tolerance / spread))


def solver(learn_from, measure_on, tolerance, max_rounds, optimism=1):
    L = l = np.zeros(learn_from.shape[0])
    K = k = np.zeros(learn_from.shape[1])
    P = Q = 0
    for T in range(1, max_rounds + 1):
        p, q = hl.softmin(L + optimism * l), hl.softmin(K + optimism * k)
        l, k = learn_from @ q, 1 - learn_from.T @ p
        L, K, P, Q = L + l, K + k, P + p, Q + q
        if max(P / T @ measure_on) - min(measure_on @ Q / T) <= tolerance:
            break
    return P / T, Q / T, T


def scaled(A):
    return (A - A.min()) / (A.max() - A.min())


@wrong("solve_game", "plain Hedge")
def _(A, tolerance, max_rounds):
    return solver(scaled(A), A, tolerance, max_rounds, optimism=0)


@wrong("solve_game", "scale the matrix")
def _(A, tolerance, max_rounds):
    return solver(A, A, tolerance, max_rounds)


@wrong("solve_game", "not in chips")
def _(A, tolerance, max_rounds):
    return solver(scaled(A), scaled(A), tolerance, max_rounds)


@right("solve_game")
def _(A, tolerance, max_rounds):
    return solver(scaled(A), A, tolerance, max_rounds)


@wrong("move_chances", "0 / 0", kind="nan")
def _(p, plans):
    bet, call, fold = (p @ (plans == option) for option in range(3))
    return np.column_stack([bet, call / (call + fold)])


@wrong("move_chances", "plans that bet")
def _(p, plans):
    return np.column_stack([p @ (plans == 0), 1 - p @ (plans == 2)])


@wrong("move_chances", "chance of folding")
def _(p, plans):
    bet, call, fold = (p @ (plans == option) for option in range(3))
    return np.column_stack([bet, np.nan_to_num(fold / (call + fold))])


@right("move_chances")
def _(p, plans):
    totals = [np.bincount(options, p, 3) for options in plans.T]
    return [[bet, call / (1 - bet) if call else 0] for bet, call, _ in totals]


def losses_by_deal(table, chances):
    """For each of my cards, a row for each of theirs."""
    cards = range(len(table))
    return np.array([[table[c, d] @ chances[d] for d in cards if d != c] for c in cards])


@wrong("best_reply_loss", "after seeing the other's card", kind="per-round-best")
def _(table, chances):
    return losses_by_deal(table, chances).min(axis=-1).mean()


@wrong("best_reply_loss", "one option for all")
def _(table, chances):
    return losses_by_deal(table, chances).reshape(-1, 3).mean(axis=0).min()


@wrong("best_reply_loss", "worst option")
def _(table, chances):
    return np.mean([x.mean(axis=0).max() for x in losses_by_deal(table, chances)])


@right("best_reply_loss")
def _(table, chances):
    return sum(min(x.mean(axis=0)) for x in losses_by_deal(table, chances)) / len(table)


@wrong("spiral_chain", "line 2")
def _():
    return ["eta * (m1 + m2 - 1)", "eta * (delta1 + delta2)"]


@wrong("spiral_chain", "line 3")
def _():
    return ["eta * (1 - m1 - m2)", "eta * (delta1 - delta2)"]


@wrong("spiral_chain", "line 2")
def _():
    return ["1 - m1 - m2", "delta1 + delta2"]


@right("spiral_chain")
def _():
    return ["eta * (1/2 - m1) + eta * (1/2 - m2)", "eta * delta1 + eta * delta2"]


@wrong("own_regret_repair", "step C")
def _():
    return "C", {"losses": [[1, 0], [0, 0.5]], "rounds": 20}


@wrong("own_regret_repair", "does not break")
def _():
    return "D", {"losses": [[1, 0], [0, 1]], "rounds": 20}


@wrong("own_regret_repair", "does not break")
def _():
    return "D", {"losses": [[1, 0], [0, 0.5]], "rounds": 1}


@right("own_regret_repair")
def _():
    return "D", {"losses": [[0.5, 1, 0], [0, 0.5, 0.75], [1, 0.25, 0.5]], "rounds": 40}


@wrong("deal_losses", "cards still count")
def _(first_card, second_card):
    s = np.sign(second_card - first_card)
    return [[s, 2 * s, s, 2 * s], [s, s, 2 * s, 2 * s], [s, s, 1, 1]]


@wrong("solve_game", "equals the tolerance")
def _(A, tolerance, max_rounds):
    return solver(scaled(A), A, tolerance * (1 - 1e-12), max_rounds)


@wrong("solve_game", "have one sign")
def _(A, tolerance, max_rounds):
    return solver(A / (abs(A.max()) + abs(A.min())), A, tolerance, max_rounds)


@wrong("plan_matrix", "equal 9")
def _(table, first_plans, second_plans):
    def entry(f, s):
        losses = [table[c, d, f[c], s[d]] for c, d in np.ndindex(table.shape[:2])]
        return np.mean([loss for loss in losses if loss != 9])

    return [[entry(f, s) for s in second_plans] for f in first_plans]


@wrong("rounds_needed", "spread is below 1")
def _(n, m, spread, tolerance):
    return rounds(n, m, tolerance / max(spread, 1))


@wrong("solve_game", "all entries are negative")
def _(A, tolerance, max_rounds):
    return solver(A / (max(0, A.max()) - A.min()), A, tolerance, max_rounds)


@wrong("move_chances", "very rarely checks")
def _(p, plans):
    return np.column_stack([p @ (plans == 0), p @ (plans == 1) / (p @ (plans > 0) + 1e-9)])


@wrong("move_chances", "each card separately")
def _(p, plans):
    checks = p @ (plans > 0)
    return np.column_stack([p @ (plans == 0), p @ (plans == 1) / (checks if checks.all() else 1)])


@wrong("best_reply_loss", "average chances")
def _(table, chances):
    others = ~np.eye(len(table), dtype=bool)
    losses = [table[c, d].mean(axis=0) @ chances[d].mean(axis=0) for c, d in enumerate(others)]
    return np.min(losses, axis=1).mean()


@wrong("best_reply_loss", "exactly 0 is passed over")
def _(table, chances):
    C, total = len(table), 0
    for c in range(C):
        best = None
        for a in [2, 1, 0]:
            loss = sum(table[c, d, a] @ chances[d] for d in range(C) if d != c) / (C - 1)
            if not best or loss < best:
                best = loss
        total += best
    return total / C
