"""One loss for every recipe and every kind of question."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from partwise.errors import Refused
from training.engine.questions import Kind, Question, choices, numbers


def slot_losses(
    questions: Sequence[Question],
    outputs: Tensor,
    gold: Tensor,
    weights: Tensor,
    scale_weight: float = 1,
) -> Tensor:
    """Each slot's loss: cross-entropy for each choice, plus the numbers' mean squared error.

    The last dimension holds the columns. A NaN in `gold` (no answer, or padding) adds nothing.
    """
    answered = ~gold.isnan()
    gold = gold.nan_to_num()
    total = outputs.new_zeros(outputs.shape[:-1])
    for question in choices(questions):
        logits, truth = outputs[..., question.columns], gold[..., question.columns]
        weighted = weights[..., question.columns] * truth
        if question.kind is Kind.ONE_CLASS:
            total = total - (weighted * logits.log_softmax(-1)).sum(-1)
        else:
            each = weighted * logsigmoid(logits) + (1 - truth) * logsigmoid(-logits)
            total = total - each.mean(-1) * answered[..., question.start]
    if scales := numbers(questions):
        # They are laid out last, so one slice covers them all.
        columns = slice(scales[0].start, scales[-1].start + 1)
        errors = torch.where(answered[..., columns], outputs[..., columns] - gold[..., columns], 0)
        total = total + scale_weight * (weights[..., columns] * errors.square()).mean(-1)
    return total


def check_finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise Refused(
            "The training diverged: its loss is no longer a number. Lower `learning_rate`."
        )
    return loss
