"""How many texts a run needs. The web process asks too, so NumPy stays out of here."""

from partwise.errors import Refused

LEAST_TRAINING_TEXTS = 4


def require_texts(texts: int, folds: int) -> None:
    if texts < folds:
        raise Refused(
            f"Too little data: {folds} folds need at least {folds} different annotated texts, "
            f"and there are {texts}. Collect more answers or lower `folds`."
        )


def require_training_texts(texts: int) -> None:
    if texts < LEAST_TRAINING_TEXTS:
        raise Refused(
            f"Too little data: a fold would have {texts} different texts to train on, and "
            f"needs at least {LEAST_TRAINING_TEXTS}. Collect more answers."
        )
