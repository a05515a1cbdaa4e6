"""Skip-gram and CBOW: against gensim, against each other, and at other sizes."""

import json
import shutil

import numpy as np
from harness import heading, ratio, row

import vecsmith as vs

SHARED = "--dim 100 --window 5 --min-count 5 --epochs 5"
SKIPGRAM = f"{SHARED} --sample 1e-3 --negative 5 --lr 0.025"
CBOW = f"{SHARED} --sample 1e-3 --negative 5 --lr 0.05 --method cbow"
COLUMNS = "Seconds", "MB", "Analogies / WordSim / SimLex", "Mean"


def gensim(bench, text=None, **settings):
    """Its defaults are the settings of `SKIPGRAM`."""
    return bench.peer(
        "word2vec", text or bench.english, "peer", bench.threads, json.dumps(settings)
    )


def race(bench):
    heading("Against gensim", "Job", "Program", *COLUMNS, "Speed")

    def theirs(job, **settings):
        peer = gensim(bench, **settings)
        row(job, "gensim", *peer.cells, *bench.quality("peer"), "")
        return peer

    def ours(program, options, peer):
        run = bench.train(options)
        row("", program, *run.cells, *bench.quality(), ratio(peer, run))
        return run

    peer = theirs("Skip-gram", sg=1)
    ours("vecsmith, first run (compiles)", SKIPGRAM, peer)
    sampling = ours("vecsmith", SKIPGRAM, peer)
    ours("vecsmith, no options", "", peer)
    ours("vecsmith, NCE (against the row `vecsmith`)", f"{SKIPGRAM} --loss nce", sampling)
    bench.warm_up(f"{CBOW} --loss hs")
    ours("vecsmith", CBOW, theirs("CBOW", sg=0, alpha=0.05))
    ours(
        "vecsmith", f"{SKIPGRAM} --loss hs", theirs("Hierarchical softmax", sg=1, hs=1, negative=0)
    )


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
        *gensim(bench, small, sg=1).cells,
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
