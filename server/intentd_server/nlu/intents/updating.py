"""A solution for a changed bot from its last one, in time that follows the change.

An example's pull fades with the kernel, so only the weights of the landmarks near the changed
examples are solved for again. That is one step of block Gauss-Seidel on (K + ridge) W = Y.
"""

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.domain.content import Content
from intentd_server.nlu.intents.examples import Change, Examples
from intentd_server.nlu.intents.left_out import LeftOut
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.regression import (
    Regression,
    Solution,
    kernel_of,
    landmarks_of,
    ridges_of,
)
from intentd_server.nlu.intents.ridge import solve
from intentd_server.text.folding import name_phrase

# With these, scores lie within a few hundredths of a full fit's. More cost more than they mend.
_NEIGHBORS, _NEIGHBORS_EACH, _MOST_NEIGHBORS = 160, 4, 1_000


def touched(before: Content, after: Content) -> set[str | None]:
    """The intents that differ, and None if the out-of-domain examples do."""
    old, new = before.intents.get, after.intents.get
    names = {**before.intents, **after.intents}
    differing = (name for name in names if old(name) is not new(name) and old(name) != new(name))
    return {*differing, *[None] * (before.out_of_domain != after.out_of_domain)}


def lacking(before: Content, after: Content, most: int) -> list[str] | None:
    """The texts that are new under their intents, unless over `most` rows come or go."""
    new, changed = list[str](), 0
    for name in sorted(touched(before, after), key=str):
        old, own = _rows(before, name), _rows(after, name)
        new += (text for _, text in sorted(own - old))
        changed += len(own ^ old)
    return list(dict.fromkeys(new)) if changed <= most else None


def _rows(content: Content, name: str | None) -> set[tuple[int, str]]:
    """Each with its kind, since an example may say what the description or the name does."""
    if name is None:
        return {(0, text) for text in content.out_of_domain}
    if (intent := content.intents.get(name)) is None:
        return set()
    kinds = intent.texts, filter(None, [intent.description]), [name_phrase(name)]
    return {(kind, text) for kind, texts in enumerate(kinds) for text in texts}


def updated(
    before: Examples, last: Solution, after: Examples, change: Change, spaces: Spaces
) -> Regression:
    moved = change.rows[last.chosen]
    chosen = np.union1d(moved[moved >= 0], change.added)
    landmarks, new = landmarks_of(after, spaces, chosen), chosen.searchsorted(change.added)
    labels, count = after.labels[chosen], len(after.names)

    carried = _in_columns(last.weights, change.classes, count + 1)
    weights = np.zeros((len(chosen), count + 1), np.float32)
    kept = slice(None) if (moved >= 0).all() else moved >= 0  # A slice makes no copy.
    weights[chosen.searchsorted(moved[kept])] = carried[kept]

    to_added = kernel_of(landmarks, after, change.added)
    to_removed = kernel_of(landmarks, before, last.chosen[moved < 0])
    near = _near(np.concatenate([to_added, to_removed]), new)
    # The kept rows were fitted, but for what the removed ones gave them. The new ones were not.
    residuals = to_removed[:, near].T @ carried[moved < 0]
    targets = (labels[new, None] == np.arange(count + 1)).astype(np.float32)
    residuals[near.searchsorted(new)] = targets - to_added @ weights
    kernel = kernel_of(landmarks, after, chosen[near])[:, near]
    step, diagonal = solve(kernel, ridges_of(after)[labels[near]], residuals)
    weights[near] += step

    left_out = targets - (step / diagonal[:, None])[near.searchsorted(new)]
    sample = (change.added < after.taught) & (labels[new] < count)
    seen = _left_out(
        last, change.classes[:-1], left_out[sample, :count], labels[new][sample], after
    )
    return Regression(landmarks, Solution(chosen, weights, *seen))


def _in_columns(weights: Floats, classes: Ints, count: int) -> Floats:
    if np.array_equal(classes, np.arange(count)):
        return weights
    moved = np.zeros((len(weights), count), np.float32)
    moved[:, classes[classes >= 0]] = weights[:, classes >= 0]
    return moved


def _near(kernel: Floats, new: Ints) -> Ints:
    """The `new` landmarks, and those nearest to any of the changed rows, ascending."""
    wanted = min(_NEIGHBORS + _NEIGHBORS_EACH * len(kernel), _MOST_NEIGHBORS) + len(new)
    nearest = np.argsort(-kernel.max(axis=0, initial=0), kind="stable")[:wanted]
    return np.union1d(nearest, new)


def _left_out(
    last: Solution, intents: Ints, scores: Floats, labels: Ints, after: Examples
) -> tuple[Floats, Ints]:
    """A solution's `own_score` and `confused`: the last ones, with those of new intents."""
    fresh = LeftOut.of(scores, labels, np.bincount(after.labels))
    own_score = fresh.own_score
    own_score[intents[intents >= 0]] = last.own_score[intents >= 0]
    kept = [tuple(pair) for pair in intents[last.confused].tolist() if min(pair) >= 0]
    confused = list(dict.fromkeys([*kept, *fresh.confused]))
    return own_score, np.array(confused, np.int64).reshape(-1, 2)
