"""Fitting the paper's RBF support-vector machine."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from deckwave.echo.measure.measurements import Measurements
from deckwave.errors import InputError
from deckwave.models.export import Trained, rbf_svm_graph

# Fitting time grows with the square of the hits, so more than this are sampled.
MAX_TRAINING_HITS = 20_000
FOLDS = 5


def _out_of_fold_margins(pipeline: Any, inputs: NDArray[Any], is_defect: Any, grids: Any, seed: int) -> Any:
    """Hold whole grids out where there are enough, since a hit's neighbours give its label away."""
    if all(len(set(grids[is_defect == label])) >= FOLDS for label in (False, True)):
        folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed).split(inputs, is_defect, grids)
    else:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(inputs, is_defect)
    return cross_val_predict(pipeline, inputs, is_defect, cv=list(folds), method="decision_function")


def fit(training: Measurements, seed: int) -> Trained:
    rows = np.flatnonzero(training.labelled)
    if len(rows) > MAX_TRAINING_HITS:
        rows = np.random.default_rng(seed).choice(rows, MAX_TRAINING_HITS, replace=False)
    inputs, is_defect = training.inputs[rows].astype(np.float64), training.is_defect[rows]
    grids = training.hits.groupby(["deck", "grid"]).ngroup().to_numpy()[rows]

    # Equal class weights do what the paper's under-sampling does, and waste no hits.
    gamma = 1 / inputs.shape[1]
    scaler, machine = StandardScaler(), SVC(C=1.0, gamma=gamma, class_weight="balanced")
    pipeline = make_pipeline(scaler, machine).fit(inputs, is_defect)
    margins = _out_of_fold_margins(pipeline, inputs, is_defect, grids, seed)
    sigmoid = LogisticRegression().fit(margins[:, None], is_defect)
    slope, intercept = sigmoid.coef_[0, 0], sigmoid.intercept_[0]
    if slope <= 0:
        raise InputError("the SVM does no better than chance on hits it has not seen; check the labels")

    weights, bias = slope * machine.dual_coef_[0], slope * machine.intercept_[0] + intercept
    return Trained(
        rbf_svm_graph(scaler.mean_, scaler.scale_, machine.support_vectors_, gamma, weights, bias),
        kind="rbf-svm",
        threshold=expit(intercept),  # the machine's own boundary, a margin of zero
        self_test_input=inputs[0],
        self_test_output=expit(slope * pipeline.decision_function(inputs[:1])[0] + intercept),
        card={
            "settings": {"C": 1.0, "gamma": gamma, "support_vectors": len(weights)},
            "limits": ["paper-svm holds only for the instrument and gain that it was trained on"],
            "input_ranges": np.quantile(training.inputs[rows], [0.005, 0.995], axis=0).tolist(),
        },
    )
