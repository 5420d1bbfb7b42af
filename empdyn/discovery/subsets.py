"""A floating beam search for the subsets of columns that best explain a target, on their Gram matrix."""

import math

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel

_COLLINEAR = 1e-11
_CHILDREN = 6


@inner_kernel
def _project(gram: Floats, moments: Floats, members: Ints, size: int, basis: Floats, left: Floats) -> float:
    """Orthogonalize every column against the members, and return the sum of squares that these explain.

    Afterwards `left[0]` holds what is left of each column's square, and `left[1]` of its product with the target.
    """
    count, explained = moments.shape[0], 0.0
    for j in range(count):
        left[0, j], left[1, j] = 1.0, moments[j]
    for i in range(size):
        member = members[i]
        if left[0, member] < _COLLINEAR:
            return math.nan
        scale = 1 / math.sqrt(left[0, member])
        along = left[1, member] * scale
        explained += along * along
        for j in range(count):
            basis[i, j] = gram[member, j] * scale
        for k in range(i):
            weight = basis[k, member] * scale
            for j in range(count):
                basis[i, j] -= weight * basis[k, j]
        for j in range(count):
            left[0, j] -= basis[i, j] * basis[i, j]
            left[1, j] -= basis[i, j] * along
    return explained


@inner_kernel
def _offer(scores: Floats, keys: Ints, sets: Ints, done: Ints, score: float, key: int, members: Ints) -> None:
    """Keep a subset among the best of its size. Of subsets with the same forms, only the best is kept."""
    worst = 0
    for slot in range(scores.shape[0]):
        if keys[slot] == key:
            worst = slot
            break
        if scores[slot] > scores[worst]:
            worst = slot
    if score < scores[worst] - 1e-6:
        scores[worst], keys[worst], done[worst] = score, key, 0
        for i in range(members.shape[0]):
            sets[worst, i] = members[i]


@kernel
def best_subsets(
    gram: Floats,
    moments: Floats,
    unexplained: float,
    floor: float,
    observations: float,
    lengths: Floats,
    forms: Ints,
    seeds: Ints,
    width: int,
    sweeps: int,
) -> tuple[Floats, Ints]:
    """Minimize observations·log(residual sum of squares + floor) + the members' lengths, for each size.

    The columns have unit norm. `forms` holds a random key for each, equal where only inner constants differ; a subset
    holds each form once. `seeds` are subsets to start from, padded with -1, and their width is the largest size.
    Each sweep extends the best subsets of each size by a column, and also by dropping one first.
    Returns scores as [size, rank] and members as [size, rank, member], not sorted.
    """
    count, largest = moments.shape[0], seeds.shape[1]
    scores = np.full((largest + 1, width), np.inf)
    keys, done = np.full((largest + 1, width), -1), np.zeros((largest + 1, width), np.int64)
    sets = np.zeros((largest + 1, width, largest), np.int64)
    basis, left, members = np.empty((largest, count)), np.empty((2, count)), np.zeros(largest, np.int64)
    discounts, merits = np.exp(lengths / observations), np.empty(count)
    queue = np.zeros((max(width * (largest + 1), seeds.shape[0]), largest), np.int64)
    sizes = np.zeros(queue.shape[0], np.int64)
    visited = {np.int64(-1)}
    queued = seeds.shape[0]
    for row in range(queued):
        for i in range(largest):
            queue[row, i] = seeds[row, i]
            sizes[row] += seeds[row, i] >= 0
    for turn in range(sweeps * (largest + 1) + 1):
        for row in range(queued):
            size, key, length, identity = sizes[row], 0, 0.0, 0
            for i in range(size):
                members[i] = queue[row, i]
                key, length = key + forms[members[i]], length + lengths[members[i]]
                identity += (forms[members[i]] >> 16) * (members[i] + 1) ** 2
            if identity in visited:
                continue
            visited.add(identity)
            rest = unexplained - _project(gram, moments, members, size, basis, left)
            if math.isnan(rest):
                continue
            score = observations * math.log(max(rest, 0.0) + floor) + length
            _offer(scores[size], keys[size], sets[size], done[size], score, key, members)
            if size == largest:
                continue
            for j in range(count):
                after = max(rest - left[1, j] * left[1, j] / left[0, j], 0.0) + floor
                merits[j] = after * discounts[j] if left[0, j] > _COLLINEAR else np.inf
            for child in range(size + (_CHILDREN if size else width)):
                chosen = members[child] if child < size else np.argmin(merits)
                if child >= size and merits[chosen] < np.inf:
                    members[size], up = chosen, size + 1
                    score = observations * math.log(merits[chosen]) + length
                    _offer(scores[up], keys[up], sets[up], done[up], score, key + forms[chosen], members)
                form = forms[chosen]
                for j in range(count):
                    merits[j] = np.inf if forms[j] == form else merits[j]
        size, queued = turn % (largest + 1), 0
        # A size is not worth extending once smaller subsets score far better.
        hopeless = scores[size].min() > scores[: size + 1].min() + 25
        for slot in range(width):
            if scores[size, slot] < np.inf and not done[size, slot] and not hopeless:
                done[size, slot] = 1
                for dropped in range(-1, size if turn > largest else 0):
                    sizes[queued] = 0
                    for i in range(size):
                        if i != dropped:
                            queue[queued, sizes[queued]] = sets[size, slot, i]
                            sizes[queued] += 1
                    queued += 1
    return scores, sets
