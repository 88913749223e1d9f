"""The recipe with a frozen encoder."""

import random

import numpy as np
import pytest

from partwise.errors import Refused
from tests.training.data import CODEBOOK, SAYINGS, choice, dreams, events, example, scale

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training.engine.encoders import load_encoder  # noqa: E402
from training.engine.examples import prepare, rows_of  # noqa: E402
from training.engine.frozen import features, ridge  # noqa: E402
from training.engine.frozen.cues import Cued  # noqa: E402
from training.engine.frozen.head import fit_head  # noqa: E402
from training.engine.model import Model  # noqa: E402
from training.engine.recipes import Joint, TunedJoint  # noqa: E402
from training.engine.settings import settings_for  # noqa: E402

EVENTS = [choice("emotion", "multiple", ["joy", "fear"]), scale("pleasantness")]


def windows(minilm, text, limit=64, **changes):
    return Cued(minilm.tokenizer, limit, settings_for("joint", changes)).windows([text])


def fitted(rows, codebook, values, **changes):
    """`values` gives the features from the data."""
    settings = settings_for("joint", changes)
    data = prepare(rows, codebook, settings)
    table = values(data).astype(np.float16)
    return data, table, fit_head(data, table, data.examples, settings, np.random.default_rng(0), lambda: None)


def test_each_experiencer_has_a_cue_and_is_read_from_its_gap_their_words_the_part_and_the_cue(minilm):
    text = example(["It rained.", "😀 My aunt wrote [MASK]."], ["p2:2-9", "writer"])
    first, second = windows(minilm, text, cue="Then {who} was {gap}.", names="writer:the author")
    assert "aunt" not in minilm.tokenizer.decode(first.ids)
    aunt = [minilm.tokenizer.decode([second.ids[at] for at in pool]) for pool in second.reads[1].pools]
    assert aunt[:2] == ["[MASK]", "my aunt"] and aunt[3] == "then my aunt was [MASK]."
    assert aunt[2].startswith("[UNK] my aunt wrote")
    assert minilm.tokenizer.decode(second.ids).endswith(". then the author was [MASK]. then my aunt was [MASK]. [SEP]")
    assert second.ids.count(minilm.tokenizer.mask_token_id) == 2


def test_a_crowd_and_a_long_name_leave_half_of_each_window_to_the_latest_text(minilm):
    people = ["writer", "p1:0-200", *(f"p1:{start}-{start + 1}" for start in range(2, 20, 2))]
    found = windows(minilm, example(["a " * 100 + "end"], people), limit=40)
    assert sorted(read.rows[0] for window in found for read in window.reads) == list(range(len(people)))
    for window in found:
        assert len(window.ids) == 40 and "a " * 17 + "end" in minilm.tokenizer.decode(window.ids)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cue": "{who} felt."}, "needs {who}, and {gap} once"),
        ({"cue": "{who} {gap} {gap}"}, "needs {who}, and {gap} once"),
        ({"cue": "{who} {gap}" + " very" * 40}, "Shorten it"),
        ({"names": "writer"}, "such as writer:I"),
        ({"cue": "{who} {gap}", "epochs": 2}, "joint-tuned recipe has no setting 'cue'"),
    ],
)
def test_a_cue_that_cannot_work_is_refused(minilm, changes, message):
    with pytest.raises(Refused, match=message):
        windows(minilm, example(["I slept."]), **changes)


def test_a_setting_of_fine_tuning_fine_tunes_as_in_0_1_0():
    tuned, frozen = settings_for("joint", {"epochs": "3"}), settings_for("joint", {"encoder": "other"})
    assert type(tuned) is TunedJoint and type(frozen) is Joint
    assert (tuned.recipe, tuned.encoder, tuned.threshold) == ("joint", "distilbert/distilroberta-base", 0.55)
    assert [settings_for("joint", each.model_dump()) for each in (tuned, frozen)] == [tuned, frozen]


def test_no_feature_depends_on_a_later_part(small_encoder):
    settings = settings_for("joint", {"max_tokens": 48, "precision": "fp32"})
    extractor = features.Extractor(load_encoder(small_encoder), settings, torch.device("cpu"))
    rng, sayings = random.Random(0), [saying for group in SAYINGS.values() for saying in group]

    def some_parts(count):
        return [" ".join(rng.choices(sayings, k=rng.choice([1, 1, 2, 9]))) for _ in range(count)]

    def read(parts):
        table = np.full((2 * len(parts), extractor.width), np.nan)
        for rows, values in extractor.rows([example(parts, ["writer", "p1:0-1"])]):
            table[rows] = values
        return table

    parts = ["I slept.", "It was dark.", *some_parts(3)]
    whole = read(parts)
    for known in range(1, len(parts)):
        np.testing.assert_allclose(read(parts[:known] + some_parts(2))[: 2 * known], whole[: 2 * known], atol=0.005)
    assert np.abs(read(["I was robbed.", *parts[1:]])[2] - whole[2]).max() > 0.05, "earlier parts must count"


def test_the_regression_is_exact_in_chunks_and_with_rows_left_out(monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", 7)
    rng = np.random.default_rng(0)
    table, targets = rng.normal(size=(30, 16)).astype(np.float16), rng.normal(size=(30, 2))
    kernel = ridge.Kernel(table)
    regression, likeness = ridge.Regression(kernel, table, targets, lambda: None), kernel.likeness(table)
    [left_out] = regression.left_out(regression.sums(np.arange(30)), np.arange(20, 30), [0.5])
    textbook = likeness[20:, :20] @ np.linalg.solve(likeness[:20, :20] + 0.5 * np.eye(20), targets[:20])
    np.testing.assert_allclose(left_out, textbook, atol=0.01)


def test_each_question_is_learnt_from_the_slots_that_answer_it_with_few_landmarks():
    rows = dreams(60)
    for row in rows:
        if row["emotion"] == "fear":
            del row["pleasantness"]

    def telling(data):
        noise = np.random.default_rng(0).normal(scale=0.05, size=(len(data.gold), 12))
        return np.tile(data.gold[:, :3], 4) + noise

    data, table, (head, _) = fitted(rows, CODEBOOK, telling, landmarks=20)
    outputs, is_rated = head.outputs_at(table, rows_of(data.examples)), ~np.isnan(data.gold[:, 3])
    assert len(head.kernel.landmarks) == 20
    assert (outputs[:, :3].argmax(1) == data.gold[:, :3].argmax(1)).all()
    np.testing.assert_allclose(outputs[is_rated, 3], data.gold[is_rated, 3], atol=0.1)


def test_what_is_left_out_owes_nothing_to_its_own_text():
    """All of a text's parts have the same features and the same random rating, which only a leak could tell."""
    rng = np.random.default_rng(0)
    ratings, by_text = rng.integers(1, 6, 100), rng.normal(size=(100, 64))
    rows = [row | {"pleasantness": int(ratings[int(row["text_id"][1:])])} for row in dreams(100)]

    def of_the_text(data):
        return by_text[[each.group for each in data.examples for _ in each.slots]]

    data, table, (head, left_out) = fitted(rows, CODEBOOK, of_the_text, penalty=0.2)
    seen = head.outputs_at(table, rows_of(data.examples))
    assert np.corrcoef(left_out[:, 3], data.gold[:, 3])[0, 1] < 0.3
    assert np.corrcoef(seen[:, 3], data.gold[:, 3])[0, 1] > 0.9


@pytest.mark.parametrize("keep_encoder", [True, False])
def test_it_tells_two_people_apart_and_its_model_does(keep_encoder, train, small_encoder, cache, tmp_path):
    from transformers import AutoModel

    changes = {"encoder": small_encoder, "keep_encoder": keep_encoder, "final_model": True}
    results, _ = train(events(40), EVENTS, "joint", test_ids="e0,e1,e2,e3", **changes)
    assert results["metrics"]["micro_f1"] == 1 and results["metrics"]["mean_rho"] > 0.8
    assert results["calibration"]["emotion"]["error"] < 0.2 and results["calibration"]["emotion"]["final"]
    new = {"id": "n", "parts": ["Sam won game 99."], "experiencers": ["writer", "p1:0-3"]}
    predictions = Model(tmp_path, cache).predict_split([new])
    assert [each["answers"]["emotion"] for each in predictions] == [["fear"], ["joy"]]
    assert (tmp_path / "model.safetensors").exists() == keep_encoder
    if keep_encoder:
        assert not any(AutoModel.from_pretrained(tmp_path, output_loading_info=True)[1].values())
    (tmp_path / "ridge.safetensors").write_bytes(b"cut off")
    with pytest.raises(Refused, match="Download it again"):
        Model(tmp_path, cache)


def test_all_folds_and_later_runs_share_one_pass(train, tiny_encoder, monkeypatch):
    read, encode = [], features.Extractor._encode_batch
    monkeypatch.setattr(
        features.Extractor, "_encode_batch", lambda self, batch: read.extend(batch) or encode(self, batch)
    )
    monkeypatch.setattr(features, "WINDOWS_AT_ONCE", 5)
    rows, changes = dreams(10), {"encoder": tiny_encoder, "learning_curve": True, "cue": "{who} is {gap}"}
    first, _ = train(rows, CODEBOOK, "joint", **changes)
    again, _ = train(rows, CODEBOOK, "joint", **changes)
    assert len(read) == len(rows) and again["metrics"] == first["metrics"]
    train(rows, CODEBOOK, "joint", **changes | {"cue": "{who} {gap}"})
    assert len(read) == 2 * len(rows)
