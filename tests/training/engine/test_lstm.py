import gc
import weakref

import numpy as np
import pytest

from tests.training.data import CODEBOOK, dreams, row

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training.engine.examples import prepare  # noqa: E402
from training.engine.families import MINILM  # noqa: E402
from training.engine.folds import split  # noqa: E402
from training.engine.model import Model  # noqa: E402
from training.engine.questions import lay_out  # noqa: E402
from training.engine.recurrent import embeddings, lstm  # noqa: E402
from training.engine.recurrent.fits import Fit  # noqa: E402
from training.engine.recurrent.stacks import Stack  # noqa: E402
from training.engine.recurrent.table import Table, pack_texts  # noqa: E402
from training.engine.recurrent.trainer import embed, plan_fits  # noqa: E402
from training.engine.settings import settings_for  # noqa: E402

CPU = torch.device("cpu")


def noise_table(**changes):
    rng = np.random.default_rng(0)
    settings = settings_for("lstm", {"precision": "fp32", "learning_rate": 0.02, "epochs": 40, **changes})
    gold = np.hstack([np.eye(3)[rng.integers(3, size=200)], rng.random((200, 1))]).astype(np.float32)
    return Table(rng.standard_normal((200, 12)).astype(np.float32), gold, lay_out(CODEBOOK, {}), settings, CPU)


def noise_fit(seed, units, dropout, patiences):
    rng = np.random.default_rng(seed)
    steps = np.where(np.arange(5) < rng.integers(1, 6, (20, 1)), rng.integers(200, size=(20, 5)), -1)
    cut = 13 + seed
    return Fit(units, dropout, 6, patiences, steps[:cut], steps[cut:], rng.random(4, dtype=np.float32) + 0.5, [seed])


def stops(fits, table):
    return {(s.fit.seed[0], s.patience): s for stopped in Stack(fits, table).epochs() for s in stopped}


def test_a_stacked_model_matches_the_same_model_trained_alone():
    table, shapes = noise_table(), [(0, 3, 0.1), (1, 8, 0.5), (2, 5, 0.2), (3, 8, 0.0)]
    together = stops([noise_fit(*shape, [2, 5]) for shape in shapes], table)
    assert len({stop.epochs for stop in together.values()}) > 2
    for shape in shapes:
        for patience in (2, 5):
            alone, stacked = (
                stops([noise_fit(*shape, [patience])], table)[shape[0], patience],
                together[shape[0], patience],
            )
            assert alone.epochs == stacked.epochs < 40
            torch.testing.assert_close(alone.weights, stacked.weights, atol=1e-4, rtol=0)


def test_the_trials_and_fixed_shapes_of_cuda_graphs_change_no_model(fake_graphs):
    table, shapes = noise_table(), [(0, 3, 0.1), (1, 8, 0.5), (2, 5, 0.2), (3, 8, 0.0)]
    tight = stops([noise_fit(*shape, [3]) for shape in shapes], table)
    fake_graphs()
    padded = Stack([noise_fit(*shape, [3]) for shape in shapes], table)
    finished = [stop for stopped in padded.epochs() for stop in stopped]
    assert len(finished) == 4 and padded.stepper.graphs
    for stop in finished:
        torch.testing.assert_close(stop.weights, tight[stop.fit.seed[0], 3].weights, atol=1e-4, rtol=0)


def test_a_stack_and_its_graphs_are_freed_without_the_garbage_collector(fake_graphs):
    fake_graphs()
    stack = Stack([noise_fit(0, 3, 0.1, [1])], noise_table(epochs=1))
    list(stack.epochs())
    graphs = [weakref.ref(graph) for graph in stack.stepper.graphs.values()]
    gc.disable()
    try:
        del stack
        assert [graph() for graph in graphs] == [None]
    finally:
        gc.enable()


def test_stopping_restores_the_weights_of_the_best_epoch():
    table, fit = noise_table(), noise_fit(0, 8, 0.1, [3])
    stop, held = stops([fit], table)[0, 3], torch.from_numpy(fit.validation[None])
    loss = table.losses(table.outputs(stop.weights, pack_texts(held)), held, torch.from_numpy(fit.class_weights[None]))
    assert float(loss) == pytest.approx(fit.curve["validation"][-4]) == min(fit.curve["validation"])


def test_the_recurrence_matches_torch_and_drops_the_same_units_at_every_part():
    weights = lstm.initial_weights(4, 6, 3, np.random.default_rng(0))
    inputs, keep = torch.randn(5, 6, generator=torch.Generator().manual_seed(0)), torch.tensor([0, 2, 2, 0.0])
    reference, order = torch.nn.LSTM(6, 4), [0, 1, 3, 2]
    reference.load_state_dict(
        {
            "weight_ih_l0": weights.input[0][:, order].flatten(1).T,
            # A fixed mask on the state is the same as masking the columns of the recurrent matrix.
            "weight_hh_l0": weights.recurrent[0, order].flatten(0, 1) * keep,
            "bias_ih_l0": weights.bias[0, order].flatten(),
            "bias_hh_l0": torch.zeros(16),
        }
    )
    ours = lstm.forward(weights, inputs[None], torch.arange(5).view(1, 1, 5), keep.view(1, 1, 4))
    torch.testing.assert_close(ours[0, 0], reference(inputs)[0] @ weights.output[0].T)


def test_the_recurrence_for_gpus_matches_the_one_for_cpus(monkeypatch):
    def fused_cell(from_input, from_state, cell):
        """The GPU's kernel, by way of the public cell that it implements."""
        reference = torch.nn.LSTMCell(from_input.shape[1], cell.shape[1], bias=False)
        reference.weight_ih.data = torch.eye(from_input.shape[1])
        return *reference(from_input + from_state, (torch.zeros_like(cell), cell)), None

    monkeypatch.setattr(torch.ops.aten, "_thnn_fused_lstm_cell", fused_cell)
    rng = np.random.default_rng(0)
    weights = lstm.stack([lstm.initial_weights(units, 6, 3, rng) for units in (4, 3)])
    by_part, keep = torch.randn(5, 2, 7, 16), torch.rand(2, 7, 4)
    torch.testing.assert_close(lstm._recur_fused(weights, by_part, keep), lstm._recur(weights, by_part, keep))


def test_both_dropouts_are_applied_at_their_rates():
    def trained(dropout, recurrent):
        return stops([noise_fit(0, 5, dropout, [9])], noise_table(epochs=1, recurrent_dropout=recurrent))[0, 9].loss

    assert len({trained(0, 0), trained(0.5, 0), trained(0, 0.5)}) == 3
    masks = Stack([noise_fit(0, 5, 0.5, [1])], noise_table()).state_masks
    assert (float((masks == 0).float().mean()), float(masks.mean())) == pytest.approx((0.2, 1), abs=0.01)


def test_each_sentence_is_embedded_once_without_its_emoji(minilm, monkeypatch, tmp_path):
    seen, really = [], embeddings._embed
    monkeypatch.setattr(
        embeddings, "_embed", lambda sentences, *rest: seen.extend(sentences) or really(sentences, *rest)
    )
    parts = ["Agent: Hello. How are you?\nCustomer: Fine 😀", "Customer: Fine", "Hello.", "How are you?", "Fine"]
    avg = embeddings.embed_parts(parts, "avg", MINILM, CPU, tmp_path, lambda: None)
    concat = embeddings.embed_parts(parts[:2], "concat", MINILM, CPU, tmp_path, lambda: None)
    assert sorted(seen) == ["Fine", "Hello.", "How are you?"]
    assert np.linalg.norm(avg[2]) == pytest.approx(1)
    np.testing.assert_allclose(avg[0], avg[2:].mean(0), atol=1e-6)
    np.testing.assert_allclose(concat, [[*avg[2:4].mean(0), *avg[4]], [*np.zeros(384), *avg[4]]], atol=1e-6)


def test_the_order_test_is_1200_fits_and_shuffles_only_within_training_texts(cache):
    settings = settings_for("order-test", {"final_model": False})
    data = prepare(dreams(), CODEBOOK, settings)
    parts = embed(data, settings, "avg", CPU, cache)
    fits = plan_fits(data, list(split(data.examples, settings).values()), settings, parts)
    assert sum(len(fit.patiences) for fit in fits) == 1200
    intact, shuffled = (
        next(f.train for f, trial in fits.items() if trial == (1, arm)) for arm in ("intact", "shuffled")
    )
    assert (intact != shuffled).any()
    assert (np.sort(intact) == np.sort(shuffled)).all()


def test_the_order_test_finds_an_order_that_is_there(train, monkeypatch):
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 200)
    # The second and third parts read the same, so only their position tells their labels apart.
    story = [("Night {}.", "neutral"), ("It went on.", "joy"), ("It went on.", "fear")]
    rows = [
        row(str(n), p, text.format(n), emotion=label) for n in range(24) for p, (text, label) in enumerate(story, 1)
    ]
    results, _ = train(rows, CODEBOOK, "order-test", units="1,8", dropout=0.1, batch=4, epochs=25, learning_rate=0.02)
    order = results["order"]
    assert order["intact"]["metrics"] == results["metrics"]
    assert order["intact"]["metrics"]["macro_f1"] > 0.95 > order["shuffled"]["metrics"]["macro_f1"]
    assert order["verdict"].startswith("The order of the parts helps")
    assert [scores["n"] for scores in order["shuffled"]["by_part"]] == [24, 24, 24]
    assert order["intact"]["chosen_on_test"]["settings"]["units"] == 8


def test_test_labels_change_neither_the_chosen_settings_nor_the_predictions(train, monkeypatch):
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 10)
    tested = ["t0", "t1", "t2", "t3"]
    spoiled = [each | {"emotion": "fear"} if each["text_id"] in tested else each for each in dreams()]
    first, second = (
        train(rows, CODEBOOK, "order-test", test_ids=tested, units="3,6", epochs=4)[1][0]
        for rows in (dreams(), spoiled)
    )
    assert first.notes["chosen"] == second.notes["chosen"]
    np.testing.assert_equal(first.predictions, second.predictions)


def test_a_saved_lstm_predicts_choices_and_scales_for_new_texts(train, cache, tmp_path):
    changes = {"questions": "pleasantness,emotion", "final_model": True, "learning_rate": 0.02, "epochs": 40}
    results, _ = train(dreams(), CODEBOOK, "lstm", **changes)
    assert results["metrics"]["macro_f1"] > 0.8 > results["baseline"]["macro_f1"]
    text = {"id": "new", "parts": ["I am very happy today.", "I am terrified."], "experiencers": []}
    first, second = (record["answers"] for record in Model(tmp_path, cache).predict_split([text]))
    assert (first["emotion"], second["emotion"]) == ("joy", "fear")
    assert first["pleasantness"] > 3 > second["pleasantness"]
