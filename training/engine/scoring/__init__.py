"""From the predictions of the folds to the figures of a run. Nothing here needs PyTorch."""
