"""Whether a fresh classifier can tell, from a model's shared features, which task a pair belongs to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hf_mtqa.metrics.tally import Ratio
from hf_mtqa.tasks import task_for


@torch.inference_mode()
def _shared_features(model: Any, tokenizer: Any, head: str, pairs: Sequence[Any]) -> np.ndarray:
    task = task_for(model.config.get_head(head), tokenizer, model.config)
    rows = [rows[0] for rows in task.featurize(pairs)]
    batches = (task.encoder.collate(rows[start : start + 16]) for start in range(0, len(rows), 16))
    outputs = (model(head=head, **{name: ids.to(model.device) for name, ids in batch.items()}) for batch in batches)
    return torch.cat([output.pooler_output for output in outputs]).cpu().numpy()


def probe(model: Any, tokenizer: Any, pairs: Mapping[str, Sequence[Any]]) -> Ratio:
    """The balanced accuracy of a logistic regression, in five folds that share no question. Chance is a half."""
    features = np.concatenate([_shared_features(model, tokenizer, head, of) for head, of in pairs.items()])
    tasks = np.repeat(range(len(pairs)), [len(of) for of in pairs.values()])
    questions = np.unique([pair.text for of in pairs.values() for pair in of], return_inverse=True)[1]
    classifier = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    guesses = cross_val_predict(classifier, features, tasks, groups=questions, cv=StratifiedGroupKFold(5))
    right, total = np.zeros((2, questions.max() + 1, len(pairs)))
    np.add.at(right, (questions, tasks), guesses == tasks)
    np.add.at(total, (questions, tasks), 1)
    return Ratio(right, total)
