"""The loops that one would write without thought for speed, to measure ours against."""

import torch

from training.engine.finetuning import Tuner
from training.engine.stacks import Fit, Table


def plain_fit(fit: Fit, table: Table, epochs: int) -> None:
    """The usual loop. It leaves out recurrent dropout, which torch.nn.LSTM lacks, and so does less work."""
    features, labels = table.features.float(), torch.where(table.gold[:, 0].isnan(), -100, table.gold.argmax(1))
    lstm = torch.nn.LSTM(features.shape[1], fit.units, batch_first=True).to(table.device)
    head = torch.nn.Linear(fit.units, table.gold.shape[1]).to(table.device)
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()])
    weights = torch.from_numpy(fit.class_weights).to(table.device)
    train, held = (torch.from_numpy(steps).to(table.device) for steps in (fit.train, fit.validation))

    def loss(steps: torch.Tensor, dropout: float) -> torch.Tensor:
        mask = torch.nn.functional.dropout(features.new_ones(len(steps), 1, features.shape[1]), dropout)
        logits = head(lstm(features[steps] * mask)[0])
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels[steps].flatten(), weights)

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
        groups = [{"params": part.parameters(), "lr": rate} for part, rate in zip(parts, self.rates, strict=True)]
        return torch.optim.Adam(groups)

    def _scale_rates(self, share: float) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * share
