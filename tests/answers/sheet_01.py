"""Wrong and right answers to sheet 1."""

import functools

import numpy as np

import hedgelab as hl

from . import right, wrong


@wrong("best_expert_total", "worst expert")
def _(losses):
    return max(losses.sum(axis=0))


@wrong("best_expert_total", "best expert of each round", kind="per-round-best")
def _(losses):
    return sum(min(row) for row in losses)


@wrong("best_expert_total", "wrong axis", kind="axis")
def _(losses):
    return min(sum(row) for row in losses)


@wrong("best_expert_total", "position")
def _(losses):
    return np.argmin(np.sum(losses, 0))


@wrong("best_expert_total", "Printing a value does not return it", kind="returns-none")
def _(losses):
    print(losses.sum(axis=0).min())


@wrong("best_expert_total", "modifies its input", kind="modifies-input")
def _(losses):
    totals = losses[0]
    for row in losses[1:]:
        totals += row
    return totals.min()


@right("best_expert_total")
def _(losses):
    return min(sum(column) for column in zip(*losses.tolist(), strict=True))


@wrong("regret_to_each_expert", "wrong sign", kind="sign")
def _(weights, losses):
    return losses.sum(axis=0) - np.sum(weights * losses)


@wrong("regret_to_each_expert", "single total")
def _(weights, losses):
    return (weights * losses - losses).sum(axis=0)


@wrong("regret_to_each_expert", "wrong axis", kind="axis")
def _(weights, losses):
    return np.sum(weights * losses) - losses.sum(axis=1)


@wrong("regret_to_each_expert", "broadcast", kind="broadcast")
def _(weights, losses):
    return np.sum(weights * losses) - losses.sum(axis=0, keepdims=True)


@wrong("regret_to_each_expert", "can be negative")
def _(weights, losses):
    return [max(0, np.sum(weights * losses) - total) for total in losses.sum(axis=0)]


@right("regret_to_each_expert")
def _(weights, losses):
    rounds = list(zip(weights, losses, strict=True))
    return [sum(p @ l - l[i] for p, l in rounds) for i in range(losses.shape[1])]


def split(L):
    leaders = np.isclose(L, L.min(axis=1)[:, None])
    return leaders / leaders.sum(axis=1)[:, None]


@wrong("split_leader_weights", "still there", kind="current-round")
def _(losses):
    return split(np.array([losses[: t + 1].sum(axis=0) for t in range(len(losses))]))


@wrong("split_leader_weights", "wraps")
def _(losses):
    L = losses.cumsum(axis=0)
    return split(np.array([L[t - 1] for t in range(len(L))]))


@wrong("split_leader_weights", "Round 1 is missing", kind="off-by-one")
def _(losses):
    return split(losses[:-1].cumsum(axis=0))


@wrong("split_leader_weights", "not normalised", kind="normalisation")
def _(losses):
    L = losses.cumsum(axis=0) - losses
    return 1.0 * (L.min(axis=1, keepdims=True) == L)


@wrong("split_leader_weights", "hedgelab's own", kind="calls-hedgelab")
def _(losses):
    return hl.play(hl.FollowTheLeader(), losses).weights


@right("split_leader_weights")
def _(losses):
    totals, rows = [0] * losses.shape[1], []
    for row in losses:
        least = min(totals)
        rows.append([(x == least) / totals.count(least) for x in totals])
        totals = [x + l for x, l in zip(totals, row, strict=True)]
    return rows


def changes(game):
    leaders = [game[:t].sum(axis=0).argmin() for t in range(len(game) + 1)]
    return [t for t in range(1, len(game) + 1) if leaders[t] != leaders[t - 1]]


@wrong("last_leader_change", "counts the changes")
def _(games):
    return [len(changes(game)) for game in games]


@wrong("last_leader_change", "one too small", kind="off-by-one")
def _(games):
    return [max((t - 1 for t in changes(game)), default=0) for game in games]


@wrong("last_leader_change", "Round 1 can be a change")
def _(games):
    moved = np.diff(games.cumsum(axis=1).argmin(axis=2)) != 0
    return [np.flatnonzero(row)[-1] + 2 if row.any() else 0 for row in moved]


@wrong("last_leader_change", "IndexError")
def _(games):
    return [changes(game)[-1] for game in games]


@right("last_leader_change")
def _(games):
    return [max(changes(game), default=0) for game in games]


@wrong("ramp_regrets", "round 1 is missing")
def _(w, T):
    return (T - 1) / w / 4, (w + 1) / 4


@wrong("ramp_regrets", "Check the lead")
def _(w, T):
    return 0.25 + (T - 1) / w / 2, (w + 1) / 4


@wrong("ramp_regrets", "one round late", kind="off-by-one")
def _(w, T):
    return 0.25 + (T - 1) / w / 4, sum(0.5 - t / (2 * w) for t in range(1, w + 1))


@wrong("ramp_regrets", "swapped")
def _(w, T):
    return (w + 1) / 4, (w + T - 1) / (4 * w)


@right("ramp_regrets")
def _(w, T):
    def regret(game):
        L, paid = np.zeros(2), 0
        for l in game:
            p = min(max(0.5 + (L[1] - L[0]) / (2 * w), 0), 1)
            paid, L = paid + p * l[0] + (1 - p) * l[1], L + l
        return paid - min(L)

    return [regret(([(0.5, 0)] + [(0, 1), (1, 0)] * T)[:T]), regret([(0, 1)] * T)]


@wrong("trap_for_many", "tie for the lead")
def _(T, N):
    return np.eye(N)[np.arange(T) % N]


@wrong("trap_for_many", "all the experts lose the same")
def _(T, N):
    return np.ones((T, N))


@wrong("trap_for_many", "leave alone")
def _(T, N):
    return np.pad(hl.games.ftl_trap(T), [(0, 0), (0, N - 2)])


@wrong("trap_for_many", "must lie in [0, 1]")
def _(T, N):
    return np.vstack([np.arange(1, N + 1), np.eye(N)[np.arange(T - 1) % N]])


@wrong("trap_for_many", "leader loses only", kind="off-by-one")
def _(T, N):
    return np.vstack([np.arange(N) / N, np.eye(N)[np.arange(1, T) % N]])


@right("trap_for_many")
def _(T, N):
    opening = iter([np.linspace(1e-3, 0, N)])
    run = hl.duel(hl.FollowTheLeader(), lambda p: next(opening, p), T, N)
    return run.losses.tolist()


@wrong("knockout_regret", "ignores the limit")
def _(T, N):
    return np.sum(1 / np.arange(1, N + 1)) - 1


@wrong("knockout_regret", "one expert per round")
def _(T, N):
    return sum(1 / (N - t) for t in range(min(T, N - 1)))


@wrong("knockout_regret", "must stay perfect")
def _(T, N):
    V = np.zeros((T + 1, N + 1))
    for s in range(1, T + 1):
        for n in range(1, N + 1):
            V[s, n] = max(k / n + V[s - 1, n - k] for k in range(1, n + 1))
    return V[T, N]


@wrong("knockout_regret", "all but one went at once")
def _(T, N):
    return 1 - 1 / N


@right("knockout_regret")
def _(T, N):
    @functools.cache
    def most(rounds, n):
        survivors = range(1, n) if rounds else []
        return max((1 - m / n + most(rounds - 1, m) for m in survivors), default=0)

    return most(T, N)


@wrong("regret_to_each_expert", "every round's weights")
def _(weights, losses):
    return np.dot(weights, losses.T).sum() - losses.sum(0)


@wrong("ramp_regrets", "payments exactly")
def _(w, T):
    return 0.25 + (T - 1) / w / 4, 0.5 * w / 2


@wrong("best_expert_total", "smallest single loss")
def _(losses):
    return np.min(losses)


@wrong("regret_to_each_expert", "totals are weighted")
def _(weights, losses):
    paid = weights * losses
    return np.sum(paid) - np.sum(paid, axis=0)


@wrong("split_leader_weights", "still sees its own")
def _(losses):
    L = losses.cumsum(axis=0)
    L[0] = 0
    best = L.min(axis=1)[:, None] == L
    return best / best.sum(axis=1)[:, None]


@wrong("last_leader_change", "winner of each round")
def _(games):
    moved = np.diff(games.argmin(axis=2), prepend=0) != 0
    return [max(np.flatnonzero(row) + 1, default=0) for row in moved]


@wrong("ramp_regrets", "not clipped")
def _(w, T):
    return 0.25 + (T - 1) / 4 / w, sum(0.5 - k / 2 / w for k in range(T))


@wrong("knockout_regret", "going in stages")
def _(T, N):
    return min(T * (N - 1), N - 1) / N


@wrong("close_experts_chain", "Line 2 is false")
def _():
    return ["Lstar - top", "..."]


@wrong("close_experts_chain", "too loose")
def _():
    return ["top", "..."]


@wrong("close_experts_chain", "Line 3 is false")
def _():
    return ["top - Lstar", "(top - bottom) / 2"]


@wrong("close_experts_chain", "may not use")
def _():
    return ["H - Lstar", "top - bottom"]


@wrong("close_experts_chain", "Now write line 3")
def _():
    return ["top - Lstar", "..."]


@right("close_experts_chain")
def _():
    return ["max(0, top - Lstar)", "abs(bottom - top)"]


@wrong("ftl_small_loss_proof", "Step B is false")
def _():
    return "B G A H E C"


@wrong("ftl_small_loss_proof", "Step F is false")
def _():
    return "H F E C"


@wrong("ftl_small_loss_proof", "Step E is true, but")
def _():
    return "D G A E C"


@wrong("ftl_small_loss_proof", "Step A is true, but")
def _():
    return "D A G H E C"


@right("ftl_small_loss_proof")
def _():
    return "H D G A E C"


@right("ftl_small_loss_proof")
def _():
    return "D G H A E C"


@wrong("best_expert_total", "always 0")
def _(losses):
    return min(0, *losses.sum(axis=0))


@wrong("last_leader_change", "previous game's last leader")
def _(games):
    leader, found = 0, [0] * len(games)
    for run, game in enumerate(games):
        for t, new in enumerate(game.cumsum(axis=0).argmin(axis=1), 1):
            if new != leader:
                leader, found[run] = new, t
    return found


@wrong("trap_for_many", "Yours run from 0 to 1.3")
def _(T, N):
    return np.vstack([np.arange(N) / 10, np.eye(N)[np.arange(T - 1) % N]])


@wrong("trap_for_many", "nobody loses", kind="off-by-one")
def _(T, N):
    return np.vstack([np.arange(N) / N, np.eye(N)[np.arange(T - 2) % N], np.zeros(N)])


@wrong("knockout_regret", "changed in place")
def _(T, N):
    V = [0.0] * (N + 1)
    for _ in range(T):
        for n in range(1, N + 1):
            V[n] = max(k / n + V[n - k] for k in range(n))
    return V[N]


@wrong("trap_for_many", "even the best expert pays")
def _(T, N):
    return np.vstack([np.arange(N) / N, np.ones((T - 1, N))])


@wrong("best_expert_total", "rounded")
def _(losses):
    return round(losses.sum(axis=0).min(), 4)


@wrong("regret_to_each_expert", "tiny weight")
def _(weights, losses):
    return (weights.round(3) * losses).sum() - losses.sum(axis=0)


@wrong("last_leader_change", "comes late")
def _(games):
    changes = np.diff(games[:, :50].cumsum(axis=1).argmin(axis=2), prepend=0)
    return [max(np.flatnonzero(row) + 1, default=0) for row in changes]


@wrong("ramp_regrets", "first 100 payments")
def _(w, T):
    return (w + T - 1) / (4 * w), sum(max(0, 1 - k / w) for k in range(100)) / 2


@wrong("trap_for_many", "round 1 left them level")
def _(T, N):
    return np.vstack([[0] + [0.5] * (N - 1), np.eye(N)[np.arange(T - 1) % N]])


@wrong("best_expert_total", "misses a best total of 0")
def _(losses):
    best = None
    for total in losses.sum(axis=0):
        if not best or total < best:
            best = total
    return best


@wrong("best_expert_total", "best in round 1")
def _(losses):
    return sum(min(zip(*losses, strict=True)))
