"""A mixture of Student's t distributions fitted to earlier draws, as a proposal for more."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array

COMPONENTS = 10
DEGREES = 8  # tails heavier than the target's keep a chain from sticking in them
MOST_DRAWS = 2000


@dataclass(frozen=True)
class Mixture:
    weight: Array  # (components,)
    mean: Array  # (components, parameters)
    root: Array  # Cholesky factors of the scale matrices
    inverse_root: Array

    @classmethod
    def fit(cls, draws: Array, rng: np.random.Generator) -> "Mixture":
        """By expectation-maximisation, with one more component that covers all the draws widely."""
        x = draws.reshape(-1, draws.shape[-1])
        x = x[rng.permutation(len(x))[:MOST_DRAWS]]
        overall = np.atleast_2d(np.cov(x.T)) + 1e-14 * np.eye(x.shape[1])
        mixture = cls._of(np.ones(COMPONENTS), x[:COMPONENTS], np.tile(overall, (COMPONENTS, 1, 1)))
        for _ in range(15):
            belonging = mixture._parts(x)[1]
            size = belonging.sum(axis=1) + 1e-9
            mean = belonging @ x / size[:, None]
            away = x - mean[:, None]
            # A few imaginary draws keep a small component from collapsing.
            scatter = (away * belonging[..., None]).mT @ away + overall / 2
            covariance = scatter / (size + 1)[:, None, None]
            mixture = cls._of(size, mean, covariance)
        # Small components lie in the tails, which need proposals more than their share.
        weight = np.append(size**0.7, 0.05 * (size**0.7).sum())
        return cls._of(
            weight, np.vstack([mean, x.mean(axis=0)]), np.vstack([covariance, [2 * overall]])
        )

    @classmethod
    def _of(cls, weight: Array, mean: Array, covariance: Array) -> "Mixture":
        root = np.linalg.cholesky(covariance)
        return cls(weight / weight.sum(), mean, root, np.linalg.inv(root))

    def with_share(self, other: "Mixture | None", share: float) -> "Mixture":
        if other is None:
            return self
        weight = np.concatenate([(1 - share) * self.weight, share * other.weight])
        mean, root = np.vstack([self.mean, other.mean]), np.vstack([self.root, other.root])
        return Mixture(weight, mean, root, np.vstack([self.inverse_root, other.inverse_root]))

    def _parts(self, x: Array) -> tuple[Array, Array, Array]:
        """The log-density but for a constant; and each component's share of it and squared distance."""
        whitened = (x - self.mean[:, None]) @ self.inverse_root.mT
        level = np.log(self.weight) - np.log(self.root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        distance = np.einsum("kij,kij->ki", whitened, whitened)
        logs = level[:, None] - (DEGREES + x.shape[1]) / 2 * np.log1p(distance / DEGREES)
        highest = logs.max(axis=0)
        parts = np.exp(logs - highest)
        total = parts.sum(axis=0)
        return highest + np.log(total), parts / total, distance

    def log_density(self, x: Array) -> Array:
        """But for a constant."""
        return self._parts(x)[0]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        part = rng.choice(len(self.weight), count, p=self.weight)
        return self.mean[part] + self._scatter(part, DEGREES / rng.chisquare(DEGREES, count), rng)

    def near(self, x: Array, rng: np.random.Generator) -> Array:
        """A Crank-Nicolson step of each point within its own component. It keeps the mixture."""
        (count, size), (_, belonging, distance) = x.shape, self._parts(x)
        part = (belonging[:-1].cumsum(axis=0) < rng.random(count)).sum(axis=0)
        spread = (DEGREES + distance[part, np.arange(count)]) / rng.chisquare(DEGREES + size, count)
        renewed = rng.uniform(0.15, 0.8, count) ** 2
        kept = np.sqrt(1 - renewed)[:, None] * (x - self.mean[part])
        return self.mean[part] + kept + self._scatter(part, renewed * spread, rng)

    def _scatter(self, part: Array, variance: Array, rng: np.random.Generator) -> Array:
        normal = rng.standard_normal((len(part), 1, self.mean.shape[1]))
        return np.sqrt(variance)[:, None] * np.vecdot(self.root[part], normal)
