"""Skip-gram with other losses, and at other sizes."""

import shutil

import numpy as np
from harness import COLUMNS, heading, row
from race import SHARED, SKIPGRAM

import vecsmith as vs


def losses(bench):
    """Table 1 of Mikolov et al. (2013)."""
    heading("Losses and subsampling", "Loss", "Subsampling", *COLUMNS)
    bench.warm_up("--loss hs")
    bench.warm_up("")
    choices = {
        "NEG-5": "--negative 5",
        "NEG-15": "--negative 15",
        "HS": "--loss hs",
        "NCE-5": "--loss nce",
    }
    for name, options in choices.items():
        for sample in ("0", "1e-4"):
            run = bench.train(f"{SHARED} --lr 0.025 {options} --sample {sample}")
            row(name, "none" if sample == "0" else sample, *run.cells, *bench.quality())


def sizes(bench):
    heading("Other sizes", "Corpus", "Program", *COLUMNS)
    bench.warm_up("")
    with open(bench.english, "rb") as text, open(small := bench.work / "small.txt", "wb") as part:
        tokens = 0
        while tokens < 200_000:
            part.write(line := text.readline())
            tokens += len(line.split())
    row(
        "200,000 tokens",
        "gensim's defaults",
        *bench.gensim(small, sg=1).cells,
        *bench.quality("peer"),
    )
    row("", "vecsmith, no options", *bench.train("", small).cells, *bench.quality())

    with open(large := bench.work / "large.txt", "wb") as copies:
        for _ in range(10):
            with open(bench.english, "rb") as text:
                shutil.copyfileobj(text, copies)
    row("One copy", "vecsmith, skip-gram", *bench.train(SKIPGRAM).cells, *bench.quality())
    row("Ten copies", "the same", *bench.train(SKIPGRAM, large).cells, *bench.quality())
    large.unlink()


def queries(bench):
    heading("One query, start-up included", "Model", "Seconds", "MB")
    for dim in (50, 300):
        rows = np.random.default_rng(0).standard_normal((400_000, dim), np.float32)
        vs.save(vs.Embeddings((f"word{n}" for n in range(len(rows))), rows), bench.work / "ours")
        run = bench.vecsmith("similar", "ours", "word7")
        row(f"400,000 × {dim}", f"{run.seconds:.2f}", run.cells[1])
