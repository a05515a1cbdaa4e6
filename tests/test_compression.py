import tracemalloc

import numpy as np
import pytest
from samples import fasttext_file

import vecsmith as vs
from vecsmith.core import matrix
from vecsmith.evaluation.neighbours import neighbours_kept


@pytest.fixture(scope="module")
def model():
    """Its 30 dimensions hide 8, at very different lengths, and one row is zero."""
    rng = np.random.default_rng(0)
    rows = (
        rng.normal(size=(3000, 8)) @ rng.normal(size=(8, 30)) * 10 ** rng.uniform(-3, 6, (3000, 1))
    )
    rows[-1] = 0
    return vs.Embeddings([f"w{n}" for n in range(3000)], rows)


@pytest.mark.parametrize(
    ("kind", "error", "bytes_a_row"), [("float16", 0.001, 64), ("int8", 0.02, 34), ("pq", 0.1, 25)]
)
def test_quantised_models_are_small_and_near(model, kind, error, bytes_a_row, tmp_path):
    vs.save(vs.compress(model, quantize=kind), tmp_path / "small")
    small = vs.load(tmp_path / "small")
    assert small.matrix.nbytes <= 3000 * bytes_a_row
    assert (
        np.linalg.norm(small.vectors - model.vectors, axis=1) <= 1.5 * error * model.norms
    ).all()
    assert neighbours_kept(model, small) > 1 - 1.5 * error - 0.01
    first = vs.load(tmp_path / "small", limit=5).vectors
    np.testing.assert_allclose(first, small[model.words[:5]], rtol=1e-3)


def test_a_query_never_expands_the_whole_model(model, monkeypatch):
    small = vs.compress(model, quantize="int8")
    expected = small.most_similar("w1")
    monkeypatch.setattr(matrix, "_BLOCK_FLOATS", 3000)
    tracemalloc.start()
    found = small.most_similar("w1")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert dict(found) == pytest.approx(dict(expected))
    assert peak < model.vectors.nbytes / 2


def test_pca_keeps_the_distances_that_it_can():
    rng = np.random.default_rng(0)
    model = vs.Embeddings(
        map(str, range(50)), rng.normal(size=(50, 3)) @ rng.normal(size=(3, 20)) + 1
    )
    small = vs.compress(model, dim=3)
    assert small.dim == 3
    before, after = (dict(m.most_similar("7", metric="euclidean")) for m in (model, small))
    assert after == pytest.approx(before, abs=1e-3)
    with pytest.raises(vs.SettingError, match="at most 20"):
        vs.compress(model, dim=21)


def test_subwords_shrink_with_the_words(write):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 20))
    model = vs.load(write(fasttext_file([f"w{n}" for n in range(20)], rows, 30)))
    small = vs.compress(model, dim=3, quantize="int8")
    before, after = (np.linalg.norm(m["unknown"] - m["w1"]) for m in (model, small))
    assert after == pytest.approx(before, rel=0.05)


def test_the_command_prints_sizes_and_neighbours_kept(cli, model):
    vs.save(model, "large")
    printed = cli("convert", "large", "small", "--quantize", "int8").out
    assert "from 360.0 kB to 102.0 kB" in printed
    assert "Neighbours kept: 9" in printed
    assert "int8" in cli("info", "small").out
    assert cli("convert", "large", "small.txt", "--quantize", "int8").status == 2
