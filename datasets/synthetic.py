"""The paper's two synthetic sets. It published neither, so these follow its description."""

import numpy as np


def circle(seed: int = 0) -> np.ndarray:
    """28,000 points in the plane, in random order.

    The paper gives only the name, the size and the dimension. Here the points fill one disc
    evenly. Its radius, 7, makes the plain scan cost about what the paper's Table 2 reports.
    """
    rng = np.random.RandomState(seed)  # Unlike `default_rng`, the same in every NumPy release.
    radius = 7 * np.sqrt(rng.uniform(size=28_000))
    angle = rng.uniform(0, 2 * np.pi, size=28_000)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def gaussian(seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """4,078 points in the plane, in random order, and the group (0 to 3) that drew each.

    The paper fixes three normal groups of 1,000 and leaves 1,078 uniform points, without saying
    where. It calls them a fourth cluster, so here they fill a square in the free corner.
    """
    rng = np.random.RandomState(seed)
    groups = [rng.normal(mean, 1, size=(1_000, 2)) for mean in [(0, 0), (0, 8), (7, 7)]]
    groups.append(rng.uniform((5, -3), (10, 2), size=(1_078, 2)))
    labels = np.repeat(np.arange(4), [len(group) for group in groups])
    order = rng.permutation(len(labels))
    return np.concatenate(groups)[order], labels[order]
