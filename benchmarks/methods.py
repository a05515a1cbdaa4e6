"""The methods with their defaults, counting, and smaller models."""

import sys

from harness import COLUMNS, heading, row, timed


def defaults(bench):
    heading("Every method with no other option", "Method", *COLUMNS)
    for name in ("skipgram", "cbow", "fasttext", "glove", "ppmi-svd"):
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
