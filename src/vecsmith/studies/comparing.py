"""The study: every method on one split, with the same columns and candidate labels."""

import os
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from time import monotonic

import numpy as np
from scipy.stats import binomtest

from vecsmith import api
from vecsmith.categories.bags import have_keywords_or_marks
from vecsmith.categories.nearest import choose_reading, fit_centroids, prepare_training
from vecsmith.categories.rows import Examples, Rows, read_labelled
from vecsmith.categories.splitting import split_off
from vecsmith.core.checks import require_whole
from vecsmith.core.display import counted
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.progress import Listener, Progress, ignore
from vecsmith.errors import DataError
from vecsmith.evaluation import labelled
from vecsmith.evaluation.datasets import read_ratings
from vecsmith.evaluation.neighbours import NEAREST, neighbours_kept
from vecsmith.evaluation.outcomes import Outcome, judge, note_unseen_labels
from vecsmith.evaluation.similarity import score_similarity
from vecsmith.files.reading import StrPath
from vecsmith.lexicon.finding import NoWordNetError, load_wordnet
from vecsmith.lexicon.relations import Lexicon
from vecsmith.lexicon.wordnet import WordNet
from vecsmith.refinement.settings import Geometric, Mittens, Neural, Refinement, WordNetAlignment
from vecsmith.studies.baselines import bag_of_words
from vecsmith.studies.results import ORIGINAL, REFINED, TITLES, MethodResult, Study

TEST_SHARE = 0.3
_RESAMPLES = 10_000
_WORDS_TO_JUDGE, _SHARE_OF_ITS_LANGUAGE = 2000, 0.4


def run_study(
    model: Embeddings,
    train: Rows,
    test: Rows | None,
    similarity: StrPath | None,
    wordnet: StrPath | WordNet | Lexicon | bool,
    folder: Path | None,
    command: str | None,
    seed: int,
    threads: int | None,
    progress: Listener = ignore,
) -> Study:
    require_whole("seed", seed, 0)
    ratings = read_ratings(similarity) if similarity else None
    train_rows, test_rows = _split(read_labelled(train), test, seed)
    source = _wordnet_for(model, wordnet)
    training = prepare_training(model, train_rows)
    test_rows = note_unseen_labels(training.labels, test_rows)
    rows, reading = training.examples, choose_reading(training, seed)
    models, outcomes, seconds, skipped = {ORIGINAL: model}, {}, {}, {}

    def timed(name: str, method: Callable[[], Outcome]) -> None:
        progress(Progress(TITLES[name], 0, None, ""))
        start = monotonic()
        outcomes[name] = method()
        seconds[name] = monotonic() - start

    def refined(name: str, settings: Refinement) -> Outcome:
        result = models[name] = api.refine(model, settings, threads=threads, progress=progress)
        prototypes = result.prototypes or fit_centroids(prepare_training(result, rows), reading)
        return judge(result, prototypes, test_rows)

    timed(ORIGINAL, lambda: judge(model, fit_centroids(training, reading), test_rows))
    methods: dict[str, Refinement] = {
        "NE": Neural(rows, seed=seed),
        "FE": Mittens(rows, seed=seed),
        "GE": Geometric(rows, seed=seed),
    }
    if source:
        methods["WN"] = WordNetAlignment(wordnet=source, seed=seed)
    for name, settings in methods.items():
        try:
            timed(name, partial(refined, name, settings))
        except DataError as error:
            skipped[name] = str(error)
    timed("one-hot", lambda: bag_of_words(model, training, test_rows, reading, tfidf=False))
    timed("TF-IDF", lambda: bag_of_words(model, training, test_rows, reading, tfidf=True))

    progress(Progress("Measuring", 0, None, ""))
    if ratings:
        scores = score_similarity("", ratings, models)
        general = {score.model: score.value for score in scores}
        file = Path(similarity or "").name
        measure = f"Spearman's correlation on {scores[0].answered:,} pairs of {file}"
    else:
        general = {name: neighbours_kept(model, other) for name, other in models.items()}
        measure = f"the share of frequent words' {NEAREST} nearest neighbours that stayed"
    results = tuple(
        _result(name, outcomes, test_rows, general.get(name), seconds[name], seed)
        for name in outcomes
    )
    chosen = {"seed": seed, "reading": asdict(reading)}
    chosen |= {name: models[name].history[-1] for name in REFINED if name in models}
    notes = tuple(dict.fromkeys(rows.notes + test_rows.notes))
    found = Study(results, len(rows), len(test_rows), measure, chosen, skipped, notes, models)
    if folder:
        progress(Progress("Writing", 0, None, ""))
        from vecsmith.studies.writing import write_study

        given = {
            "similarity": similarity and os.fspath(similarity),
            "wordnet": bool(source),
            "seed": seed,
        }
        options = ", ".join(f"{name}={value!r}" for name, value in given.items())
        call = f"vs.study(vectors, train, {'test, ' * (test is not None)}{options})"
        write_study(found, outcomes, test_rows, folder, command or call)
    return found


def _wordnet_for(
    model: Embeddings, given: StrPath | WordNet | Lexicon | bool
) -> WordNet | Lexicon | None:
    """For True, any that this machine has, if it is of the model's language."""
    if given is not True:
        return load_wordnet(given) if isinstance(given, str | os.PathLike) else given or None
    try:
        found = load_wordnet()
    except NoWordNetError:
        return None
    known = [word in found for word in model.words[:_WORDS_TO_JUDGE]]
    return found if np.mean(known) > _SHARE_OF_ITS_LANGUAGE else None


def _split(train: Examples, test: Rows | None, seed: int) -> tuple[Examples, Examples]:
    if test is None:
        kept, held = split_off(train, TEST_SHARE, np.random.default_rng(seed))
        if not len(held):
            raise DataError(
                f"No row of {train.source} can be held out for testing, since no label has two "
                "different texts. Add rows, check --label-column, or give --test."
            )
        return train.pick(kept), train.pick(held)
    test_rows, seen = read_labelled(test), set(train.text_keys)
    if copies := [place for place, key in enumerate(test_rows.text_keys) if key and key in seen]:
        test_rows = test_rows.noting(
            f"The text of {counted(len(copies), 'test row')} is in the training rows too, which "
            f"flatters every method: {test_rows.where(copies)}."
        )
    if train.have_keywords and not have_keywords_or_marks(test_rows):
        note = f"{test_rows.source} has no keywords, so those of {train.source} are left unused."
        return train.without_keywords().noting(note), test_rows
    return train, test_rows


def _result(
    name: str,
    outcomes: dict[str, Outcome],
    test: Examples,
    general: float | None,
    seconds: float,
    seed: int,
) -> MethodResult:
    outcome, truth = outcomes[name], [row.label for row in test]
    right, original = outcome.ranks == 1, outcomes[ORIGINAL].ranks == 1
    # Resampling rows that are each right or wrong is drawing from this binomial.
    resampled = np.random.default_rng(seed).binomial(len(right), right.mean(), _RESAMPLES) / len(
        right
    )
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    fixed, broken = int((right & ~original).sum()), int((~right & original).sum())
    p_value = float(binomtest(fixed, fixed + broken).pvalue) if fixed + broken else 1.0
    known = np.flatnonzero(outcome.is_known)
    geometry = labelled.spread(*labelled.spread_points(outcome, truth, known))
    geometry |= labelled.clustering(outcome.points[known], [truth[row] for row in known])
    return MethodResult(
        method=name,
        accuracy=float(right.mean()),
        interval=(low, high),
        p_value=None if name == ORIGINAL else p_value,
        macro_f1=labelled.macro_f1(truth, outcome.predicted),
        geometry=geometry,
        general_quality=general,
        covered=len(known),
        confusion=labelled.confusion_of(truth, outcome.predicted),
        seconds=round(seconds, 2),
    )
