"""GloVe, fastText and PPMI-SVD against their originals, and smaller models."""

import shlex
import sys

from harness import heading, ratio, row, timed
from word2vec import COLUMNS, gensim

from vecsmith.training.settings import METHODS


def originals(bench):
    heading("Against the originals", "Job", "Program", *COLUMNS, "Speed")
    text, threads = shlex.quote(str(bench.english)), bench.threads

    def race(job, program, peer, output, options):
        row(job, program, *peer.cells, *bench.quality(output), "")
        bench.warm_up(options)
        run = bench.train(options)
        row("", "vecsmith", *run.cells, *bench.quality(), ratio(peer, run))

    if bench.glove:
        steps = [
            f"vocab_count -min-count 5 -verbose 0 < {text} > vocab",
            f"cooccur -vocab-file vocab -window-size 10 -verbose 0 < {text} > pairs",
            "shuffle -verbose 0 < pairs > shuffled",
            "glove -input-file shuffled -vocab-file vocab -save-file stanford -verbose 0 "
            f"-vector-size 100 -x-max 10 -iter 15 -threads {threads}",
        ]
        line = " && ".join(f"{shlex.quote(str(bench.glove))}/{step} 2>> log" for step in steps)
        options = "--method glove --window 10 --x-max 10 --epochs 15 --lr 0.05"
        race("GloVe", "Stanford's programs", timed(line, bench.work), "stanford.txt", options)
        for name in ("pairs", "shuffled"):
            (bench.work / name).unlink()

    peer = timed(
        f"fasttext skipgram -input {text} -output original -thread {threads} -verbose 0", bench.work
    )
    options = "--method fasttext --epochs 5 --lr 0.05 --sample 1e-4 --window 5 --negative 5"
    race("fastText", "fasttext", peer, "original.bin", options)
    race("PPMI-SVD", "gensim's CBOW", gensim(bench, sg=0, alpha=0.05), "peer", "--method ppmi-svd")


def defaults(bench):
    heading("Every method with no other option", "Method", *COLUMNS)
    for name in METHODS:
        bench.warm_up(f"--method {name}")
        row(name, *bench.train(f"--method {name}").cells, *bench.quality())


def counting(bench):
    heading("Counting ten copies, window 10, with a budget of 1 GB", "Seconds", "MB")
    program = "import sys, vecsmith as vs; vs.cooccurrences(sys.argv[1:], window=10, min_count=5, "
    program += f"memory=10**9, threads={bench.threads})"
    row(*timed([sys.executable, "-c", program, *[bench.english] * 10]).cells)


def compression(bench):
    if not bench.vectors:
        return
    heading("Smaller models, from web.300d.bin", "Option", "File, MB", "Smaller", *COLUMNS)
    full = None
    for options in ("", "--quantize float16", "--quantize int8", "--quantize pq", "--dim 100"):
        run = bench.vecsmith(
            "convert", bench.vectors / "web.300d.bin", "ours", "--force", *options.split()
        )
        size = (bench.work / "ours").stat().st_size / 1e6
        full = full or size
        row(options or "none", f"{size:.1f}", f"{full / size:.1f}×", *run.cells, *bench.quality())
