import random

import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from intentd_server.evaluation.metrics import Judged, auroc, calibration_error, mcc, score


@pytest.mark.parametrize("seed", range(5))
def test_mcc_and_auroc_agree_with_scikit_learn(seed):
    rng = random.Random(seed)
    gold = rng.choices(["a", "b", "c", None], k=80)
    answers = [name if rng.random() < 0.6 else rng.choice(["a", "d", None]) for name in gold]
    expected = matthews_corrcoef([*map(str, gold)], [*map(str, answers)])
    assert mcc(gold, answers) == pytest.approx(expected)
    values, positive = rng.choices(range(6), k=80), [name is None for name in gold]
    assert auroc(values, positive) == pytest.approx(roc_auc_score(positive, values))


def test_calibration_error_uses_bins_of_equal_mass():
    # The lower bin says 0.3 and is right half the time; the upper says 0.9 and always is.
    error = calibration_error([0.9, 0.2, 0.4, 0.9], [True, True, False, True], bins=2)
    assert error == pytest.approx((0.2 + 0.1) / 2)


def test_rejection_counts_against_only_one_of_the_accuracies():
    scores = score(
        [
            Judged("a", "a", True, 0.9, 0.1),
            Judged("a", "a", False, 0.4, 0.6),
            Judged(None, "a", False, 0.1, 0.9),
            Judged(None, "a", True, 0.8, 0.2),
        ]
    )
    assert (scores.accuracy, scores.accuracy_with_rejection) == (1, 0.5)
    assert (scores.out_of_domain_recall, scores.out_of_domain_auroc) == (0.5, 0.75)
