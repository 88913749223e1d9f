"""The loops that one would write without thought for speed, to measure ours against."""

import torch
from torch.nn import functional

from training.engine.recurrent.fits import Fit
from training.engine.recurrent.table import Table
from training.engine.tuned.tuner import Tuner

# The label that cross_entropy skips.
IGNORED = -100


def plain_fit(fit: Fit, table: Table, epochs: int) -> None:
    """The usual loop. It does less work, since torch.nn.LSTM has no recurrent dropout."""
    features = table.features.float()
    labels = torch.where(table.gold[:, 0].isnan(), IGNORED, table.gold.argmax(1))
    lstm = torch.nn.LSTM(features.shape[1], fit.units, batch_first=True).to(table.device)
    head = torch.nn.Linear(fit.units, table.gold.shape[1]).to(table.device)
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()])
    weights = torch.from_numpy(fit.class_weights).to(table.device)
    train = torch.from_numpy(fit.train).to(table.device)
    held = torch.from_numpy(fit.validation).to(table.device)

    def loss(steps: torch.Tensor, dropout: float) -> torch.Tensor:
        mask = functional.dropout(features.new_ones(len(steps), 1, features.shape[1]), dropout)
        logits = head(lstm(features[steps] * mask)[0])
        return functional.cross_entropy(logits.flatten(0, 1), labels[steps].flatten(), weights)

    for _ in range(epochs):
        for steps in train[torch.randperm(len(train))].split(fit.batch):
            optimizer.zero_grad()
            loss(steps, fit.dropout).backward()
            optimizer.step()
        with torch.no_grad():
            loss(held, 0).item()


class PlainTuner(Tuner):
    """With PyTorch's default Adam, and rates that are ordinary numbers."""

    def _start_optimizer(self) -> torch.optim.Adam:
        parts = self.reader.encoder, self.reader.head
        groups = [
            {"params": part.parameters(), "lr": rate}
            for part, rate in zip(parts, self.rates, strict=True)
        ]
        return torch.optim.Adam(groups)

    def _scale_rates(self, share: float) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * share
