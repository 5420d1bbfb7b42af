"""A floating beam search for the subsets of columns that best explain a target, on their Gram matrix."""

import math

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel

_COLLINEAR = 1e-11
_CHILDREN = 4
_ADJACENT = 0.7
TIERS = 3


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
def _contested(scores: Floats, keys: Ints, key: int) -> int:
    """The place for which a newcomer competes: that of its own form, or else the worst."""
    worst = 0
    for slot in range(scores.shape[0]):
        if keys[slot] == key:
            return slot
        if scores[slot] > scores[worst]:
            worst = slot
    return worst


@inner_kernel
def _offer(scores: Floats, keys: Ints, sets: Ints, done: Ints, score: float, key: int, members: Ints) -> None:
    """Keep a subset among the best of its class. Of subsets with the same forms, only the best is kept."""
    worst = _contested(scores, keys, key)
    if score < scores[worst] - 1e-6:
        scores[worst], keys[worst], done[worst] = score, key, 0
        for i in range(members.shape[0]):
            sets[worst, i] = members[i]


@inner_kernel
def _gain(gram: Floats, basis: Floats, left: Floats, size: int, j: int, neighbour: int) -> float:
    """What column j explains, if its inner constant may also lie between its own and its neighbour's on the grid."""
    alone = left[1, j] * left[1, j] / left[0, j]
    if neighbour < 0 or gram[j, neighbour] < _ADJACENT:
        return alone
    cross = gram[j, neighbour]
    for k in range(size):
        cross -= basis[k, j] * basis[k, neighbour]
    near = left[1, j] * left[0, neighbour] - left[1, neighbour] * cross
    far = left[1, neighbour] * left[0, j] - left[1, j] * cross
    determinant = left[0, j] * left[0, neighbour] - cross * cross
    if near * far <= 0 or determinant < _COLLINEAR * left[0, j]:
        return alone
    return (near * left[1, j] + far * left[1, neighbour]) / determinant


@inner_kernel
def _least(values: Floats) -> float:
    least = np.inf
    for value in values:
        least = min(least, value)
    return least


@kernel
def best_subsets(
    gram: Floats,
    moments: Floats,
    unexplained: float,
    floor: float,
    observations: float,
    lengths: Floats,
    forms: Ints,
    rich: Ints,
    neighbours: Ints,
    seeds: Ints,
    width: int,
    sweeps: int,
) -> tuple[Floats, Ints]:
    """Minimize observations·log(residual sum of squares + floor) + the members' lengths, in each class of subsets.

    A class is a size and a tier: no `rich` member, one, or more. Rich columns are so many that they would otherwise
    crowd out every plain subset, and with it the way to the plain laws.

    The columns have unit norm. `forms` holds a random key for each, equal where only inner constants differ; a subset
    holds each form once. `neighbours` gives the column of the same form that is next on its grid, or -1; the score of
    a subset may then be one that it reaches only with that constant refined. `seeds` are subsets to start from,
    padded with -1, and their width is the largest size.
    Each sweep extends the best subsets of each size by a column, and later sweeps also by dropping one first.
    Returns scores as [size * TIERS + tier, rank] and members as [class, rank, member], not sorted.
    """
    count, largest = moments.shape[0], seeds.shape[1]
    classes = (largest + 1) * TIERS
    scores, keys = np.full((classes, width), np.inf), np.full((classes, width), -1)
    sets, done = np.zeros((classes, width, largest), np.int64), np.zeros((classes, width), np.int64)
    basis, left, members = np.empty((largest, count)), np.empty((2, count)), np.zeros(largest, np.int64)
    discounts, merits = np.exp(lengths / observations), np.empty(count)
    best, kinds, children = np.empty((2, width)), np.zeros((2, width), np.int64), np.zeros((2, width), np.int64)
    queue = np.zeros((max(width * classes, seeds.shape[0]), largest), np.int64)
    sizes = np.zeros(queue.shape[0], np.int64)
    visited = {-count}
    queued = seeds.shape[0]
    for row in range(queued):
        for i in range(largest):
            queue[row, i] = seeds[row, i]
            sizes[row] += seeds[row, i] >= 0
    for turn in range(sweeps * (largest + 1) + 1):
        for row in range(queued):
            size, key, length, identity, tier = sizes[row], 0, 0.0, 0, 0
            for i in range(size):
                member = members[i] = queue[row, i]
                key, length, tier = key + forms[member], length + lengths[member], tier + rich[member]
                identity += (forms[member] >> 16) * (member + 1) ** 2
            if identity in visited:
                continue
            visited.add(identity)
            rest = unexplained - _project(gram, moments, members, size, basis, left)
            if math.isnan(rest):
                continue
            score, at = observations * math.log(max(rest, 0.0) + floor) + length, size * TIERS + min(tier, TIERS - 1)
            _offer(scores[at], keys[at], sets[at], done[at], score, key, members)
            if size == largest:
                continue
            for j in range(count):
                after = max(rest - _gain(gram, basis, left, size, j, neighbours[j]), 0.0) + floor
                merits[j] = after * discounts[j] if left[0, j] > _COLLINEAR else np.inf
            brood = min(_CHILDREN, width) if size else width
            for side in range(2):
                bar, up = np.inf, (size + 1) * TIERS + min(tier + side, TIERS - 1)
                for child in range(brood):
                    best[side, child], kinds[side, child] = np.inf, -1
                for j in range(count):
                    if merits[j] < bar and rich[j] == side:
                        child = _contested(best[side, :brood], kinds[side], forms[j])
                        for i in range(size):
                            merits[j] = np.inf if forms[members[i]] == forms[j] else merits[j]
                        if merits[j] < best[side, child]:
                            best[side, child], kinds[side, child], children[side, child] = merits[j], forms[j], j
                            bar = best[side, _contested(best[side, :brood], kinds[side], -2)]
                for child in range(brood):
                    members[size], score = children[side, child], observations * math.log(best[side, child]) + length
                    _offer(scores[up], keys[up], sets[up], done[up], score, key + kinds[side, child], members)
        size, queued = turn % (largest + 1), 0
        # A size is not worth extending once smaller subsets score far better.
        smaller = _least(scores[: (size + 1) * TIERS].ravel())
        for at in range(size * TIERS, (size + 1) * TIERS):
            for slot in range(width if _least(scores[size * TIERS : (size + 1) * TIERS].ravel()) < smaller + 20 else 0):
                if scores[at, slot] < np.inf and not done[at, slot]:
                    done[at, slot] = 1 if turn > largest else 0
                    for dropped in range(-1, size if turn > largest else 0):
                        sizes[queued] = 0
                        for i in range(size):
                            if i != dropped:
                                queue[queued, sizes[queued]] = sets[at, slot, i]
                                sizes[queued] += 1
                        queued += 1
    return scores, sets
