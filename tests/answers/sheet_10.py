import bisect
import itertools
import math

import numpy as np

import hedgelab as hl

from . import right, wrong


@wrong("back_off_forecasts", "only order 0 should")
def _(counts, strength):
    w = counts + strength / counts.shape[1]
    return w / w.sum(axis=1, keepdims=True)


@wrong("back_off_forecasts", "array of floats")
def _(counts, strength):
    out, f = np.zeros_like(counts), 1 / counts.shape[1]
    for k, n in enumerate(counts):
        out[k] = f = (n + strength * f) / (strength + n.sum())
    return out


@wrong("back_off_forecasts", "only this order's row")
def _(counts, strength):
    out = [np.full(counts.shape[1], 1 / counts.shape[1])]
    for n in counts:
        out.append((n + strength * out[-1]) / (strength + np.sum(counts)))
    return out[1:]


@right("back_off_forecasts")
def _(counts, strength):
    out = [[1 / len(counts[0])] * len(counts[0])]
    for row in counts.tolist():
        trust = sum(row) / (sum(row) + strength)
        seen = [n / max(sum(row), 1) for n in row]
        out.append([trust * a + (1 - trust) * b for a, b in zip(seen, out[-1], strict=True)])
    return out[1:]


@wrong("bayes_forecast", "underflow", kind="underflow")
def _(forecasts, L):
    return np.exp(-L) @ forecasts / np.exp(-L).sum()


@wrong("bayes_forecast", "as bits", kind="log-base")
def _(forecasts, L):
    return np.average(forecasts, axis=0, weights=0.5 ** (L - L.min()))


@wrong("bayes_forecast", "larger totals", kind="sign")
def _(forecasts, L):
    return hl.softmin(-L) @ forecasts


@right("bayes_forecast")
def _(forecasts, L):
    return np.exp(-L - np.logaddexp.reduce(-L)) @ forecasts


@wrong("slot_edges", "hold back")
def _(forecast, M):
    return [0, *itertools.accumulate(1 + int(M * f) for f in forecast)]


@wrong("slot_edges", "chance 0")
def _(forecast, M):
    return [0, *itertools.accumulate(math.ceil((M - len(forecast)) * f) for f in forecast)]


@wrong("slot_edges", "shape")
def _(forecast, M):
    return np.cumsum(1 + np.floor((M - len(forecast)) * forecast))


@right("slot_edges")
def _(forecast, M):
    return np.r_[0, np.cumsum(np.floor(forecast * (M - forecast.size) + 1))]


@wrong("push_symbol", "stop just before", kind="off-by-one")
def _(x, low, high, M):
    return x // (high - low + 1) * M + low + x % (high - low + 1)


@wrong("push_symbol", "begin at")
def _(x, low, high, M):
    return x // (high - low) * M + x % (high - low)


@wrong("push_symbol", "first slot")
def _(x, low, high, M):
    return M * math.floor(x / (high - low)) + low


@right("push_symbol")
def _(x, low, high, M):
    return x + low + x // (high - low) * (M - high + low)


@wrong("pop_symbol", "exactly an edge", kind="off-by-one")
def _(z, edges, M):
    a = bisect.bisect_left(edges, z % M) - 1
    return a, z // M * (edges[a + 1] - edges[a]) + z % M - edges[a]


@wrong("pop_symbol", "own first slot")
def _(z, edges, M):
    a = np.sum(edges[1:] <= z % M)
    return a, z // M * np.diff(edges)[a] + z % M


@wrong("pop_symbol", "number of blocks")
def _(z, edges, M):
    return np.sum(edges[1:] <= z % M), z // M


@right("pop_symbol")
def _(z, edges, M):
    for a, (low, high) in enumerate(itertools.pairwise(edges.tolist())):
        if low <= z % M < high:
            return [a, z // M * (high - low) + z % M - low]


def by_group(chances, groups):
    return [np.log(chances[groups == g]) for g in set(groups)]


@wrong("grouped_bits", "own totals")
def _(chances, groups):
    return np.log2(chances.shape[1]) - np.logaddexp2.reduce(np.log2(chances).sum(axis=0))


@wrong("grouped_bits", "still too small", kind="current-round")
def _(chances, groups):
    blends = [(hl.softmin(-x.cumsum(0)) * np.exp(x)).sum(1) for x in by_group(chances, groups)]
    return -np.log2(np.concatenate(blends)).sum()


@wrong("grouped_bits", "cost of the average")
def _(chances, groups):
    nats = sum(np.sum(hl.softmin(x - x.cumsum(0)) * -x) for x in by_group(chances, groups))
    return nats / np.log(2)


@right("grouped_bits")
def _(chances, groups):
    potentials = [
        np.log(x.shape[1]) - np.logaddexp.reduce(x.sum(0)) for x in by_group(chances, groups)
    ]
    return sum(potentials) / np.log(2)


@wrong("counting_chain", "line 2")
def _():
    return ["log(C)", "log(T + 1) + k * log(T / k) + d * log(T / d)"]


@wrong("counting_chain", "too loose")
def _():
    return ["log((T + 1) * C)", "log(T + 1) + T * log(2)"]


@wrong("counting_chain", "line 3")
def _():
    return ["log((T + 1) * C)", "log(T + 1) + k * log(k / T) + d * log(d / T)"]


@right("counting_chain")
def _():
    return ["log((T + 1) * C)", "log(T + 1) + T * log(T) - k * log(k) - d * log(d)"]


@right("counting_chain")
def _():
    return ["log((T + 1) * C)", "log((T + 1) * T**T / (k**k * d**d))"]


@wrong("few_files_shrink", "step E")
def _():
    return "D F E A C"


@wrong("few_files_shrink", "step B")
def _():
    return "H A B C"


@wrong("few_files_shrink", "step F")
def _():
    return "H A F C"


@right("few_files_shrink")
def _():
    return "H D A F C"


@wrong("back_off_forecasts", "never filled in")
def _(counts, strength):
    out, f = np.zeros(counts.shape), 1 / counts.shape[1]
    for k, n in enumerate(counts):
        out[k] = f = (n + strength * f) / (strength + n.sum())
        if not n.any():
            break
    return out


@wrong("back_off_forecasts", "filled in")
def _(counts, strength):
    return np.zeros(counts.shape)


@wrong("bayes_forecast", "overflow")
def _(forecasts, L):
    w = np.exp(L[-1] - L)
    return w / w.sum() @ forecasts


@wrong("push_symbol", "to the nearest")
def _(x, low, high, M):
    return round(x / (high - low)) * M + low + x % (high - low)


@wrong("grouped_bits", "Bits use base 2", kind="log-base")
def _(chances, groups):
    parts = by_group(chances, groups)
    return sum(np.log(x.shape[1]) - np.logaddexp.reduce(x.sum(0)) for x in parts)


@wrong("grouped_bits", "overflow")
def _(chances, groups):
    bits = 0
    for x in by_group(chances, groups):
        L = x - x.cumsum(0)
        w = np.exp(L.max(axis=1, keepdims=True) - L)
        bits -= np.log2((w / w.sum(axis=1, keepdims=True) * np.exp(x)).sum(1)).sum()
    return bits


@wrong("bayes_forecast", "far behind get no weight")
def _(forecasts, L):
    return hl.softmin(np.where(L - L.min() < 10, L, 1e9)) @ forecasts


@wrong("slot_edges", "whole number above 0")
def _(forecast, M):
    return np.cumsum([0, *(max(1, math.ceil((M - len(forecast)) * f)) for f in forecast)])


@wrong("grouped_bits", "catches up", kind="underflow")
def _(chances, groups):
    bits = 0
    for group in set(groups):
        p = np.full(chances.shape[1], 1 / chances.shape[1])
        for f in chances[groups == group]:
            bits, p = bits - np.log2(p @ f), p * f / (p @ f)
    return bits


@wrong("back_off_forecasts", "none is below 1e-12")
def _(counts, strength):
    rows = [1 / counts.shape[1]]
    for n in counts:
        rows.append(np.maximum((n + strength * rows[-1]) / (strength + sum(n)), 1e-12))
    return np.array(rows[1:])


@wrong("bayes_forecast", "none is below 1e-12")
def _(forecasts, L):
    return np.clip(hl.softmin(L) @ forecasts, 1e-12, 1)


@wrong("pop_symbol", "ran up to M")
def _(z, edges, M):
    symbol = sum(edges <= z % M) - 1
    low, high = [*edges[:-1], M][symbol : symbol + 2]
    return symbol, z // M * (high - low) + z % M - low


@wrong("bayes_forecast", "just below 745")
def _(forecasts, L):
    w = np.exp(L.min() - L if L.max() > 745 else -L)
    return w @ forecasts / w.sum()
