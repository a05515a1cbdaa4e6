import subprocess
import sys

import numpy as np
import pytest
import spacy
import torch

import vecsmith as vs


def test_a_torch_layer(royals):
    assert np.array_equal(vs.to_torch(royals)(torch.tensor([1]))[0], royals["queen"])
    with pytest.warns(vs.VecsmithWarning, match="'<unk>'"):
        layer = vs.to_torch(royals, iter(["<pad>", "<unk>", "man"]), padding="<pad>", freeze=False)
    layer(torch.tensor([0, 2])).sum().backward()
    torch.optim.SGD(layer.parameters(), lr=1).step()
    assert layer.weight[[0, 2]].tolist() == [[0, 0, 0, 0], [-1, 0, -1, -1]]
    assert royals["man"].tolist() == [0, 1, 0, 0]


def test_spacy_takes_our_text_format(royals, tmp_path):
    model = vs.Embeddings([*royals.words[:-2], "绿茶", "a\xa0b"], royals.vectors / 3)
    vs.save(model, tmp_path / "model.vec")
    command = [sys.executable, "-m", "spacy", "init", "vectors", "en", "model.vec", "pipeline"]
    subprocess.run(command, cwd=tmp_path, check=True)
    vocab = spacy.load(tmp_path / "pipeline").vocab
    assert np.array_equal([vocab.get_vector(word) for word in model], model.vectors)
