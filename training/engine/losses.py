"""One loss for every recipe and every kind of question."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from partwise.errors import Refused
from training.engine.questions import Question


def slot_losses(
    questions: Sequence[Question], outputs: Tensor, gold: Tensor, weights: Tensor, scale_weight: float = 1
) -> Tensor:
    """The loss of each slot: cross-entropy for each choice question, plus the scales' mean squared error.

    The last dimension holds the columns. A NaN in `gold` (no answer, or padding) adds nothing.
    """
    answered = ~gold.isnan()
    gold = gold.nan_to_num()
    total = outputs.new_zeros(outputs.shape[:-1])
    scales = [question for question in questions if question.type == "scale"]
    for question in questions:
        if question.type == "scale":
            continue
        logits, truth, weight = (values[..., question.columns] for values in (outputs, gold, weights))
        if question.type == "single":
            total = total - (weight * truth * logits.log_softmax(-1)).sum(-1)
        else:
            each = weight * truth * logsigmoid(logits) + (1 - truth) * logsigmoid(-logits)
            total = total - each.mean(-1) * answered[..., question.start]
    if scales:
        # Scales are laid out last, so one slice covers them all.
        columns = slice(scales[0].start, scales[-1].start + 1)
        errors = torch.where(answered[..., columns], outputs[..., columns] - gold[..., columns], 0)
        total = total + scale_weight * (weights[..., columns] * errors.square()).mean(-1)
    return total


def check_finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise Refused("The training diverged: its loss is no longer a number. Lower `learning_rate`.")
    return loss
