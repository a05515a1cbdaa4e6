"""What to use in place of the names that gensim's users type out of habit."""

_IN_PLACE_OF = {
    "KeyedVectors": "vs.load(path)",
    "Word2Vec": "vs.train(sentences, vs.SkipGram()), or vs.CBOW()",
    "build_vocab": "vs.train(text, init=vectors)",
    "distance": "1 - vectors.similarity(first, second)",
    "evaluate_word_analogies": "vs.evaluate(vectors, analogies=path)",
    "evaluate_word_pairs": "vs.evaluate(vectors, similarity=path)",
    "get_mean_vector": "vectors.embed(text)",
    "get_vector": "vectors[word]",
    "index_to_key": "vectors.words",
    "key_to_index": "vectors.vocab.rows",
    "save": "vs.save(vectors, path)",
    "save_word2vec_format": 'vs.save(vectors, "name.bin"), or "name.txt"',
    "similar_by_vector": "vectors.most_similar(vector)",
    "similar_by_word": "vectors.most_similar(word)",
    "train": "vs.train(text, init=vectors)",
    "vector_size": "vectors.dim",
    "wv": "the vectors themselves",
}


def no_attribute(owner: str, name: str) -> AttributeError:
    hint = f". Use {_IN_PLACE_OF[name]}." if name in _IN_PLACE_OF else ""
    return AttributeError(f"{owner} has no attribute {name!r}{hint}")
