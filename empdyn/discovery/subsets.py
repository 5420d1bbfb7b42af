"""A floating beam search for the subsets of columns that best explain a target, on their Gram matrix."""

import math

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel

_COLLINEAR = 1e-11
_CHILDREN = 4
_ADJACENT = 0.7
TIERS = 3


@inner_kernel
def _project(gram: Floats, member: int, size: int, basis: Floats, before: Floats, after: Floats) -> float:
    """Orthogonalize every column against one more member, and return the sum of squares that it explains.

    The rows of `before` and `after` hold what is left of each column's square, of its product with the target, and of
    its product with the next column.
    """
    if before[0, member] < _COLLINEAR:
        return math.nan
    count, scale, own = gram.shape[0], 1 / math.sqrt(before[0, member]), basis[size]
    along = before[1, member] * scale
    for j in range(count):
        own[j] = gram[member, j] * scale
    for k in range(size):
        weight, other = basis[k, member] * scale, basis[k]
        for j in range(count):
            own[j] -= weight * other[j]
    for j in range(count):
        after[0, j] = before[0, j] - own[j] * own[j]
    for j in range(count):
        after[1, j] = before[1, j] - own[j] * along
    for j in range(count):
        after[2, j] = before[2, j] - own[j] * own[j + 1]
    return along * along


@inner_kernel
def _merits(left: Floats, paired: Ints, rest: float, floor: float, discounts: Floats, out: Floats) -> None:
    """What is unexplained with each column added, times its discount.

    The inner constant of a `paired` column may also lie between its own and the next one's on the grid.
    """
    squares, moments, crosses = left[0], left[1], left[2]
    for j in range(out.shape[0]):
        near = moments[j] * squares[j + 1] - moments[j + 1] * crosses[j]
        far = moments[j + 1] * squares[j] - moments[j] * crosses[j]
        determinant = squares[j] * squares[j + 1] - crosses[j] * crosses[j]
        between = (paired[j] != 0) & (near * far > 0) & (determinant >= _COLLINEAR * squares[j])
        top = near * moments[j] + far * moments[j + 1] if between else moments[j] * moments[j]
        after = rest - top / (determinant if between else squares[j])
        merit = ((after if after > 0 else 0.0) + floor) * discounts[j]
        out[j] = merit if squares[j] > _COLLINEAR else np.inf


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
    gridded: Ints,
    seeds: Ints,
    width: int,
    sweeps: int,
) -> tuple[Floats, Ints]:
    """Minimize observations·log(residual sum of squares + floor) + the members' lengths, in each class of subsets.

    A class is a size and a tier: no `rich` member, one, or more. Rich columns are so many that they would otherwise
    crowd out every plain subset, and with it the way to the plain laws.

    The columns have unit norm. `forms` holds a random key for each, equal where only inner constants differ; a subset
    holds each form once. Where a column is `gridded`, the next has the same form and the next constant on its grid; the
    score of a subset may then be one that it reaches only with that constant refined. `seeds` are subsets to start
    from, padded with -1, and their width is the largest size.
    Each sweep extends the best subsets of each size by a column, and later sweeps also by dropping one first.
    Returns scores as [size * TIERS + tier, rank] and members as [class, rank, member], not sorted.
    """
    count, largest = moments.shape[0], seeds.shape[1]
    classes = (largest + 1) * TIERS
    scores, keys = np.full((classes, width), np.inf), np.full((classes, width), -1)
    sets, done = np.zeros((classes, width, largest), np.int64), np.zeros((classes, width), np.int64)
    members, paired = np.zeros(largest, np.int64), np.zeros(count, np.int64)
    # Successive subsets often begin alike, so the projections on the `depth` members `held` are kept.
    basis, left = np.zeros((largest, count + 1)), np.zeros((largest + 1, 3, count + 1))
    held, rests, depth = np.zeros(largest, np.int64), np.full(largest + 1, unexplained), 0
    for j in range(count):
        left[0, 0, j], left[0, 1, j], left[0, 2, j] = 1.0, moments[j], gram[j, j + 1] if gridded[j] else 0.0
        paired[j] = left[0, 2, j] >= _ADJACENT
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
            for i in range(size):
                if i >= depth or held[i] != members[i]:
                    rests[i + 1] = rests[i] - _project(gram, members[i], i, basis, left[i], left[i + 1])
                    held[i], depth = members[i], i + 1
            rest = rests[size]
            if math.isnan(rest):
                continue
            score, at = observations * math.log(max(rest, 0.0) + floor) + length, size * TIERS + min(tier, TIERS - 1)
            _offer(scores[at], keys[at], sets[at], done[at], score, key, members)
            if size == largest:
                continue
            _merits(left[size], paired, rest, floor, discounts, merits)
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
