import weakref

import pytest


@pytest.fixture
def fake_graphs(monkeypatch):
    """Call it to have the CPU take the path of CUDA graphs. `replay(step, inputs)` stands in for a graph's replay."""

    def install(replay=lambda step, inputs: step(*inputs), captures=1000):
        allowed = iter(range(captures))

        class FakeGraph:
            def __init__(self, step, inputs, sibling):
                if next(allowed, None) is None:
                    raise RuntimeError("CUDA error: operation not permitted\nSearch for this error in the manual.")
                # A real graph holds kernels, and no reference to the trainer.
                self.step = weakref.WeakMethod(step)

            def __call__(self, *inputs):
                return replay(self.step(), inputs)

        monkeypatch.setattr("training.engine.graphs.Graph", FakeGraph)
        for module in ("recurrent.stacks", "tuned.tuner"):
            monkeypatch.setattr(f"training.engine.{module}.uses_graphs", lambda wanted, device: wanted)

    return install
