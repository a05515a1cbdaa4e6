"""These need an NVIDIA GPU, and are skipped without the extra."""

import numpy as np
import pytest
from stopping import interrupting

import vecsmith as vs
from vecsmith.training.chunks import plan_chunks
from vecsmith.training.engines import Job
from vecsmith.training.lessons import Lessons
from vecsmith.training.weights import used_floats
from vecsmith.training.word2vec import first_matrices

pytest.importorskip("cupy")


def plain_learning(inputs, outputs, biases, lesson, is_cbow):
    """One example after the other. A group's targets are read once, and their moves added after."""
    loss = 0
    for number, (centre, left, right) in enumerate(lesson.examples):
        context = [lesson.words[place] for place in range(left, right) if place != centre]
        rate = np.interp(number, [0, len(lesson.examples)], [lesson.first_rate, lesson.last_rate])
        mean, mean_move = inputs[context].mean(axis=0), 0
        for group in range(*lesson.group_bounds[number : number + 2]):
            rows, signs = lesson.rows[group], lesson.signs[group]
            targets, bias_moves = outputs[rows], 0
            for word in [None] if is_cbow else context:
                x = mean if is_cbow else inputs[word].copy()
                margins = signs * (targets @ x + (0 if biases is None else biases[rows]))
                loss += np.log1p(np.exp(-margins)) @ abs(signs)
                g = rate * signs / (1 + np.exp(margins))
                if is_cbow:
                    mean_move = mean_move + g @ targets
                else:
                    inputs[word] += g @ targets
                targets, bias_moves = targets + np.outer(g, x), bias_moves + g
            np.add.at(outputs, rows, targets - outputs[rows])
            if biases is not None:
                np.add.at(biases, rows, bias_moves)
        np.add.at(inputs, context, mean_move)
    return loss


@pytest.mark.parametrize("kind", [vs.SkipGram, vs.CBOW])
@pytest.mark.parametrize(
    "settings",
    [
        {"dim": 100},
        {"dim": 300, "loss": "hs"},
        {"dim": 32, "loss": "nce"},
        {"dim": 9, "window": "sentence", "negative": 15},
    ],
    ids=str,
)
def test_one_warp_matches_a_plain_version(kind, settings):
    from vecsmith.cuda.learner import GpuLearner

    rng, method = np.random.default_rng(0), kind(sample=0, **settings)
    corpus = vs.prepare(
        [[f"w{i % 150}" for i in rng.zipf(1.2, n)] for n in rng.integers(2, 40, 20)]
    )
    lessons, dim = Lessons(corpus, corpus.vocab, method), method.dim
    matrices = first_matrices(lessons, method, used_floats(dim), needs_bias=False)
    found = matrices.stored(dim)
    for side in ("inputs", "outputs"):
        found[side][:] = rng.normal(size=found[side].shape) / dim**0.25
    expected = {name: array.astype(float) for name, array in found.items()}
    lesson = lessons.lesson(corpus, next(plan_chunks(corpus.tokens, corpus.tokens, 2, 0.04, 1)))
    sides = expected["inputs"], expected["outputs"], expected.get("biases")
    loss = plain_learning(*sides, lesson, method.is_cbow)
    assert np.abs(expected["inputs"] - found["inputs"]).max() > 0.05

    learner = GpuLearner(Job(corpus, lessons, matrices, None, corpus.tokens, 1), most_warps=1)
    assert list(learner.learn([lesson])) == pytest.approx([loss], rel=1e-4)
    for name, array in found.items():
        np.testing.assert_allclose(array, expected[name], atol=5e-4)


@pytest.mark.parametrize("kind", [vs.SkipGram, vs.CBOW])
@pytest.mark.parametrize("loss", ["ns", "hs", "nce"])
def test_neighbours_share_a_topic(kind, loss, topics):
    model = vs.train(topics.corpus, kind(dim=16, epochs=5, sample=0, loss=loss), device="cuda")
    assert topics.neighbour_purity(model) > 0.95
    assert model.history[0]["device"] == "cuda"


@pytest.mark.parametrize("kind", [vs.SkipGram, vs.CBOW])
def test_many_warps_on_few_words_do_not_run_away(kind, topics):
    corpus, method = vs.prepare(topics.lines * 100), kind(epochs=10, sample=0, window=9, dim=1000)
    assert topics.neighbour_purity(vs.train(corpus, method, device="cuda")) > 0.95


def test_divergence_is_an_error(topics):
    with pytest.raises(vs.TrainingError, match="--lr"):
        vs.train(topics.corpus, vs.SkipGram(lr=1e30), device="cuda")


def test_a_run_from_the_gpu_can_end_on_the_cpu(topics, tmp_path):
    method = vs.SkipGram(dim=16, epochs=5, sample=0)
    with pytest.raises(KeyboardInterrupt):
        vs.train(
            topics.corpus, method, checkpoint=tmp_path, device="cuda", progress=interrupting(0.8)
        )
    model = vs.train(topics.corpus, method, checkpoint=tmp_path, resume=True)
    assert topics.neighbour_purity(model) > 0.95
