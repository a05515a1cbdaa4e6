"""vecsmith's own model file. docs/formats.md lists its arrays."""

from dataclasses import fields, replace

import numpy as np

from vecsmith.core.coded import CodedRows, ProductRows, RotatedProductRows
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import Matrix
from vecsmith.core.packing import Arrays, pack_text, typed, unpack_tokenizer, unpack_vocab
from vecsmith.core.subwords import Subwords
from vecsmith.files.reading import Input, StrPath
from vecsmith.files.tensors import MODEL, read_tensors, write_tensors


def write_native(model: Embeddings, path: StrPath) -> None:
    arrays, manifest = pack_text(model.vocab, model.tokenizer)
    arrays |= _pack_matrix("vectors", model.matrix)
    if not isinstance(model.matrix, RotatedProductRows):  # whose scales are the norms
        arrays["norms"] = model.norms
    manifest["history"] = model.history
    if subwords := model.subwords:
        manifest["subwords"] = {k: int(getattr(subwords, k)) for k in ("minn", "maxn", "buckets")}
        manifest["subwords"]["is_pruned"] = subwords.is_pruned
        arrays |= _pack_matrix("subwords", subwords.vectors)
        if subwords.kept is not None:
            arrays["subwords.kept"] = subwords.kept
    write_tensors(path, MODEL, arrays, manifest)


def read_native(source: Input, limit: int | None) -> Embeddings:
    with read_tensors(source, MODEL) as (arrays, manifest):
        subwords = None
        if "subwords" in manifest:
            kept = typed(arrays, "subwords.kept", np.int32) if "subwords.kept" in arrays else None
            rows = _unpack_matrix("subwords", arrays, None)
            subwords = Subwords(**manifest["subwords"], vectors=rows, kept=kept)
        return Embeddings(
            unpack_vocab(arrays, limit),
            _unpack_matrix("vectors", arrays, limit),
            tokenizer=unpack_tokenizer(arrays, manifest),
            subwords=subwords,
            history=map(dict, manifest["history"]),
            norms=typed(
                arrays, "vectors.scales" if "vectors.axes" in arrays else "norms", np.float32
            )[:limit],
        )


def _pack_matrix(name: str, matrix: Matrix) -> Arrays:
    if isinstance(matrix, CodedRows):
        return {f"{name}.{part}": array for part, array in matrix.arrays.items()}
    return {name: matrix[:]}


def _unpack_matrix(name: str, arrays: Arrays, limit: int | None) -> Matrix:
    if f"{name}.codes" not in arrays:
        return typed(arrays, name, np.float32, 2)[:limit]
    parts = {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{name}.")}
    kind = (
        RotatedProductRows if "axes" in parts else ProductRows if "bounds" in parts else CodedRows
    )
    coded = kind(*(parts[field.name] for field in fields(kind)))
    return replace(coded, codes=coded.codes[:limit], scales=coded.scales[:limit])
