"""Linear algebra on stacks of small matrices."""

import numpy as np
from numpy.typing import NDArray

_COFACTOR_SIGNS = np.array([[1.0, -1.0], [-1.0, 1.0]])


def inverse_and_logdet(matrix: NDArray) -> tuple[NDArray, NDArray]:
    """For matrices with a positive determinant. Any other gives NaN and spares the stack."""
    if matrix.shape[-1] == 2:  # a call to LAPACK costs ten times the arithmetic
        determinant = matrix[..., 0, 0] * matrix[..., 1, 1] - matrix[..., 0, 1] * matrix[..., 1, 0]
        adjugate = matrix[..., ::-1, ::-1].mT * _COFACTOR_SIGNS
        return adjugate / determinant[..., None, None], np.log(determinant)
    if matrix.shape[-1] == 3 and matrix.size > 500:
        return _by_cofactors(matrix)
    sign, logdet = np.linalg.slogdet(matrix)
    if not (sign > 0).all():
        matrix = np.where(sign[..., None, None] > 0, matrix, np.nan)
        logdet = np.where(sign > 0, logdet, np.nan)
    return np.linalg.inv(matrix), logdet


def _by_cofactors(matrix: NDArray) -> tuple[NDArray, NDArray]:
    entries = matrix.reshape(-1, 9).T.copy().reshape(3, 3, -1)
    following, last = entries[[1, 2, 0]], entries[[2, 0, 1]]
    cofactors = following[:, [1, 2, 0]] * last[:, [2, 0, 1]]
    cofactors -= following[:, [2, 0, 1]] * last[:, [1, 2, 0]]
    determinant = (entries[0] * cofactors[0]).sum(axis=0)
    inverse = np.ascontiguousarray((cofactors / determinant).T).reshape(matrix.shape)
    return inverse, np.log(determinant).reshape(matrix.shape[:-2])


def pseudo_inverse(matrix: NDArray, cutoff: float = 1e-9) -> NDArray:
    """Of symmetric matrices scaled to a unit diagonal, without flat or negative directions."""
    diagonal = np.diagonal(matrix, axis1=-2, axis2=-1)
    scale = np.where(diagonal > 0, diagonal, np.inf)[..., None] ** -0.5
    values, vectors = np.linalg.eigh(matrix * scale * scale.mT)
    vectors = vectors * scale
    return (vectors / np.where(values > cutoff, values, np.inf)[..., None, :]) @ vectors.mT


def orthonormal(columns: NDArray, cutoff: float = 1e-11) -> NDArray:
    """A basis (…, rows, columns) of the same space, with zeros in place of each redundant column."""
    length = np.sqrt(np.einsum("...ij,...ij->...j", columns, columns))[..., None, :]
    columns = columns / np.where(length > 0, length, 1)
    values, vectors = np.linalg.eigh(columns.mT @ columns)
    return columns @ (vectors / np.sqrt(np.where(values > cutoff, values, np.inf))[..., None, :])


def rank(columns: NDArray) -> NDArray:
    return orthonormal(columns).any(axis=-2).sum(axis=-1)


def swept(matrix: NDArray) -> tuple[NDArray, NDArray]:
    """The inverse and log determinant of many small positive-definite matrices (rows, columns, …).

    With the stack on the last axes, each step of the elimination is one pass over it.
    """
    matrix, pivots = matrix.copy(), np.empty(matrix.shape[1:])
    for k in range(len(matrix)):
        pivots[k] = matrix[k, k]
        row = matrix[k] / pivots[k]
        matrix -= matrix[k, :, None] * row
        matrix[k] = matrix[:, k] = row
        matrix[k, k] = -1 / pivots[k]
    return -matrix, np.log(pivots).sum(axis=0)
