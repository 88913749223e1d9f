"""The study that every tool in the comparison runs: invented texts, ten emotions, ten appraisals."""

import random

EMOTIONS = ["joy", "admiration", "gratitude", "relief", "desire", "fear", "anger", "sadness", "surprise", "neutral"]
APPRAISALS = ["pleasantness", "familiarity", "effort", "own_responsibility", "others_responsibility"]
APPRAISALS += ["chance_control", "predictability", "attention", "consequence_anticipation", "own_control"]
PARTS, CAPACITY = 20_000, 24
VOCABULARY = "a boat drifted past the school and nobody seemed to mind that my shoes were full of warm sand".split()  # noqa: SIM905
# Each fills a batch exactly, so that all tools get the same work without needing a packer.
SHAPES = [(4, 4, 6, 10), (4, 5, 7, 8), (5, 5, 5, 9), (4, 4, 4, 6, 6)]


def batches(parts=PARTS, seed=0):
    """Lists of texts, each a list of sentences."""
    rng = random.Random(seed)

    def sentence():
        return " ".join(rng.choices(VOCABULARY, k=16)).capitalize() + "."

    return [[[sentence() for _ in range(n)] for n in rng.choice(SHAPES)] for _ in range(-(-parts // CAPACITY))]


def prefixes(batch):
    """The text so far at each step, and whether the step starts a text."""
    return [(" ".join(text[:end]), end == 1) for text in batch for end in range(1, len(text) + 1)]
