"""Small dense solves for use inside kernels, where a call into LAPACK would cost more than the arithmetic."""

import math

from empdyn.base.arrays import Floats, Ints, inner_kernel


@inner_kernel
def cholesky(matrix: Floats, n: int) -> float:
    """Overwrite the lower triangle of the leading n × n block with its factor.

    Returns the logarithm of the determinant, or NaN where the block is not positive definite.
    """
    logarithm = 0.0
    for j in range(n):
        for i in range(j, n):
            entry = matrix[i, j]
            for k in range(j):
                entry -= matrix[i, k] * matrix[j, k]
            if i > j:
                matrix[i, j] = entry / matrix[j, j]
            elif entry > 0:
                matrix[j, j] = math.sqrt(entry)
                logarithm += math.log(entry)
            else:
                return math.nan
    return logarithm


@inner_kernel
def cholesky_solve(factor: Floats, n: int, vector: Floats) -> None:
    """Solve in place, given the factor from `cholesky`."""
    for i in range(n):
        for k in range(i):
            vector[i] -= factor[i, k] * vector[k]
        vector[i] /= factor[i, i]
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            vector[i] -= factor[k, i] * vector[k]
        vector[i] /= factor[i, i]


@inner_kernel
def lu_factor(matrix: Floats, pivots: Ints) -> None:
    """Overwrite a square matrix with its LU factors, by partial pivoting."""
    n = matrix.shape[0]
    for j in range(n):
        pivot = j
        for i in range(j + 1, n):
            if abs(matrix[i, j]) > abs(matrix[pivot, j]):
                pivot = i
        pivots[j] = pivot
        for k in range(n):
            matrix[j, k], matrix[pivot, k] = matrix[pivot, k], matrix[j, k]
        for i in range(j + 1, n):
            matrix[i, j] /= matrix[j, j]
            for k in range(j + 1, n):
                matrix[i, k] -= matrix[i, j] * matrix[j, k]


@inner_kernel
def lu_solve(factors: Floats, pivots: Ints, flat: Floats, width: int) -> None:
    """Solve in place for `width` right-hand sides, stored row by row in `flat`."""
    n = factors.shape[0]
    for column in range(width):
        for i in range(n):
            here, there = i * width + column, pivots[i] * width + column
            flat[here], flat[there] = flat[there], flat[here]
            for k in range(i):
                flat[here] -= factors[i, k] * flat[k * width + column]
        for i in range(n - 1, -1, -1):
            for k in range(i + 1, n):
                flat[i * width + column] -= factors[i, k] * flat[k * width + column]
            flat[i * width + column] /= factors[i, i]
