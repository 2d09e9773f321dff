"""Wrong and right answers to sheet 12."""

import numpy as np

from . import right, wrong


@wrong("draw_arms", "border")
def _(p, u):
    return [np.searchsorted(row.cumsum(), x) for row, x in zip(p, u, strict=True)]


@wrong("draw_arms", "starts where")
def _(p, u):
    return (u[:, None] < p).argmax(axis=1)


@wrong("draw_arms", "numbered from 1", kind="off-by-one")
def _(p, u):
    return (p.cumsum(axis=1) - p <= u[:, None]).sum(axis=1)


@wrong("draw_arms", "greatest weight")
def _(p, u):
    return np.argmax(p * (1 + u[:, None]), axis=1)


@right("draw_arms")
def _(p, u):
    return [np.searchsorted(row.cumsum(), x, side="right") for row, x in zip(p, u, strict=True)]


@right("draw_arms")
def _(p, u):
    return (u[:, None] < np.add.accumulate(p, axis=1)).argmax(axis=1)


def drawn(p, arms):
    return np.arange(p.shape[1]) == arms[:, None]


@wrong("weighted_estimates", "NaN", kind="nan")
def _(p, arms, paid):
    return drawn(p, arms) * paid[:, None] / p


@wrong("weighted_estimates", "biased")
def _(p, arms, paid):
    return np.where(drawn(p, arms), paid[:, None], 0)


@wrong("weighted_estimates", "every run's row")
def _(p, arms, paid):
    l_hat = 0 * p
    for r, i in enumerate(arms):
        l_hat[:, i] = paid[r] / p[r, i]
    return l_hat


@right("weighted_estimates")
def _(p, arms, paid):
    return drawn(p, arms) * (paid / p[drawn(p, arms)])[:, None]


def totals(losses, arms):
    H = [table[np.arange(len(table)), row].sum() for table, row in zip(losses, arms, strict=True)]
    return np.array(H), losses.sum(axis=1)


@wrong("bandit_report", "One arm must serve all")
def _(losses, arms):
    H, L = totals(losses, arms)
    return H.mean() - L.min(axis=1).mean(), np.mean(H - L.min(axis=1)), max(H - L.min(axis=1))


@wrong("bandit_report", "its own best")
def _(losses, arms):
    H, L = totals(losses, arms)
    return H.mean() - L.mean(axis=0).min(), np.mean(H - L.mean(axis=0).min()), max(H - L.min(1))


@wrong("bandit_report", "worst arm")
def _(losses, arms):
    H, L = totals(losses, arms)
    return H.mean() - L.mean(axis=0).max(), np.mean(H - L.max(axis=1)), max(H - L.max(axis=1))


@right("bandit_report")
def _(losses, arms):
    H, L = totals(losses, arms)
    return [H.mean() - L.mean(axis=0).min(), np.mean(H - L.min(axis=1)), max(H - L.min(axis=1))]


def phases(T, share, first, second):
    return np.where(np.arange(T)[:, None] < share * T, first, second)


@wrong("bury_the_best", "so close")
def _(T):
    return phases(T, 0.5, [1, 0], [0, 1])


@wrong("bury_the_best", "never more than 1 behind")
def _(T):
    return np.tile([0.7, 1], (T, 1))


@wrong("bury_the_best", "While falling")
def _(T):
    return phases(T, 0.1, [0.2, 0], [0, 1])


@wrong("bury_the_best", "must lie in")
def _(T):
    return phases(T, 0.5, [2, 1], [0, 2])


@right("bury_the_best")
def _(T):
    return phases(T, 0.4, [0.4, 1], [1, 0])


@wrong("implicit_estimates", "second time")
def _(l_hat, p, gamma):
    return l_hat * (p + gamma) ** -1


@wrong("implicit_estimates", "NaN")
def _(l_hat, p, gamma):
    return l_hat * p**2 / (p * (p + gamma))


@wrong("implicit_estimates", "cuts the weight off")
def _(l_hat, p, gamma):
    return l_hat * np.minimum(1, p / gamma)


@right("implicit_estimates")
def _(l_hat, p, gamma):
    return l_hat - gamma * l_hat / (gamma + p)


@wrong("implicit_moments", "mean square")
def _(w, x, gamma):
    return x * w / (w + gamma), x * x * w / (w + gamma) ** 2


@wrong("implicit_moments", "not the draw")
def _(w, x, gamma):
    return x, x * x * (1 - w - gamma) / (w + gamma)


@wrong("implicit_moments", "not drawn")
def _(w, x, gamma):
    mean = w * x / (w + gamma)
    return mean, w * (x / (w + gamma) - mean) ** 2


@right("implicit_moments")
def _(w, x, gamma):
    mean = x - gamma * x / (w + gamma)
    return mean, mean * x / (w + gamma) - mean**2


TWO_CASES = "w * exp(x / (1 + w / gamma)) + (1 - w)"


@wrong("implicit_exponential_chain", "Line 2 is false")
def _():
    return ["w * exp(gamma * x / (w + gamma))", "1 + w * z"]


@wrong("implicit_exponential_chain", "too loose")
def _():
    return [TWO_CASES, "1 + z"]


@wrong("implicit_exponential_chain", "Line 3 is false")
def _():
    return [TWO_CASES, "w * (1 + z)"]


@wrong("implicit_exponential_chain", "other words")
def _():
    return [TWO_CASES, "exp(w * z)"]


@right("implicit_exponential_chain")
def _():
    return [TWO_CASES, "1 - w + w * exp(z / (1 + z))"]


@wrong("implicit_every_run", "Step B is false")
def _():
    return "D H A B C"


@wrong("implicit_every_run", "Step E is false")
def _():
    return "D H A E I F C"


@wrong("implicit_every_run", "Step G is false")
def _():
    return "D G A I F C"


@wrong("implicit_every_run", "Step C is true, but")
def _():
    return "D H A C"


@right("implicit_every_run")
def _():
    return "I F D H A C"


@wrong("bury_the_best", "1.00 a round")
def _(T):
    return np.array([[1, 0]] * (T // 4) + [[0, 1]] * (T - T // 4))


@wrong("weighted_estimates", "tiny weight")
def _(p, arms, paid):
    return drawn(p, arms) * paid[:, None] / p.clip(1e-8)


@wrong("bury_the_best", "Arm 1, the best")
def _(T):
    return phases(T, 0.9, [1, 0.5], [0, 1])


@wrong("draw_arms", "very near the end")
def _(p, u):
    return np.argmax(u[:, None] < np.round(p.cumsum(axis=1), 6), axis=1)


@wrong("bury_the_best", "holds integers")
def _(T):
    losses = np.full((T, 2), 1)
    losses[: T // 2, 1], losses[T // 2 :, 0] = 0.6, 0
    return losses


@wrong("bury_the_best", "end the fall later")
def _(T):
    return phases(T, 0.02, [1, 0.1], [0, 1])


@wrong("implicit_estimates", "tiny weight")
def _(l_hat, p, gamma):
    return np.where(np.isclose(p, 0), 0, l_hat * p / (p + gamma))


@wrong("implicit_moments", "given as an integer")
def _(w, x, gamma):
    values, chances = np.array([x, 0]), np.array([w, 1 - w])
    values[0] = x / (w + gamma)
    return chances @ values, chances @ (values - chances @ values) ** 2


@wrong("bandit_report", "after any round")
def _(losses, arms):
    H, L = np.take_along_axis(losses, arms[..., None], 2).cumsum(axis=1), losses.cumsum(axis=1)
    regrets = H[..., 0] - L.min(axis=2)
    return (H - L)[:, -1].mean(axis=0).max(), regrets[:, -1].mean(), regrets.max()


@wrong("bandit_report", "broadcast to a square", kind="broadcast")
def _(losses, arms):
    H, L = np.take_along_axis(losses, arms[..., None], 2).sum(axis=1), losses.sum(axis=1)
    regrets = H - L.min(axis=1)
    return H.mean() - L.mean(axis=0).min(), regrets.mean(), regrets.max()
