import json
from dataclasses import replace

import numpy as np
import pytest
from labelled import as_csv, labelled_rows, noisy_model, sense_rows
from scipy.stats import binomtest

import vecsmith as vs

MODEL, TEST = noisy_model(), labelled_rows(90, 1)
TRAIN = labelled_rows(150, 0)


@pytest.fixture(scope="module")
def found():
    return vs.study(MODEL, TRAIN, TEST)


def test_the_table_shows_gain_uncertainty_and_cost(found):
    assert [result.method for result in found.results] == [
        "OE",
        "NE",
        "FE",
        "GE",
        "one-hot",
        "TF-IDF",
    ]
    texts, truth = zip(*TEST, strict=True)
    before = np.array(vs.classify(MODEL, texts, train=TRAIN)) == truth
    after = np.array(vs.classify(found.models["NE"], texts)) == truth
    assert (found["OE"].accuracy, found["NE"].accuracy) == (before.mean(), after.mean())
    assert (
        found["NE"].p_value
        == binomtest(int((after & ~before).sum()), int((after != before).sum())).pvalue
        < 0.01
    )
    low, high = found["OE"].interval
    assert high - low == pytest.approx(3.92 * before.std() / 90**0.5, rel=0.15)
    assert found["GE"].general_quality == 1 > found["NE"].general_quality


def test_wordnet_alignment_joins_when_one_is_given_and_is_skipped_if_it_cannot():
    words = MODEL.words[:40]
    lexicon = vs.Lexicon("own", {"synonym": list(zip(words[::2], words[1::2], strict=True))})
    found = vs.study(MODEL, TRAIN, TEST, wordnet=lexicon)
    assert found.models["WN"].similarity(*words[:2]) > MODEL.similarity(*words[:2]) + 0.1
    assert found["WN"].general_quality < 1
    foreign = vs.Lexicon("own", {"synonym": [("茶", "茗")]})
    assert "language" in vs.study(MODEL, TRAIN, TEST, wordnet=foreign).skipped["WN"]


def test_it_says_when_a_baseline_wins(found):
    def finding(baseline):
        results = [
            replace(r, accuracy=baseline if r.method in ("one-hot", "TF-IDF") else r.accuracy / 2)
            for r in found.results
        ]
        return replace(found, results=tuple(results)).finding

    assert "baseline wins" in finding(0.9)
    assert "baseline" not in finding(0.1)


def test_test_rows_never_influence_fitting_or_the_search(found, tmp_path):
    other = vs.study(
        MODEL, TRAIN, [(text + " newword newword", "NA") for text, _ in labelled_rows(30, 2)]
    )
    assert other.settings == found.settings
    for method in ("NE", "FE", "GE"):
        for name, study in (("a", found), ("b", other)):
            vs.save(study.models[method], tmp_path / name)
        assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_every_method_sees_the_keyword_and_its_labels():
    rows = [
        (f"filler{n}", label, keyword)
        for n in range(20)
        for label, keyword in (("a", "bank"), ("b", "pony"))
    ]
    assert {result.accuracy for result in vs.study(MODEL, rows).results} == {1}


def test_the_command_writes_models_pictures_and_json(cli, write, tmp_path):
    vs.save(MODEL, "m")
    arguments = ["study", "m", "--train", write(as_csv(sense_rows(60, 0)), "s.csv"), "-o", "out"]
    result = cli(*arguments, "--similarity", write("bank river 3\nbank money 4\nbank pony 1\n"))
    assert "Spearman's correlation on 3 pairs" in " ".join(result.out.split())
    models, pictures = (
        {f"{m}.safetensors" for m in ("ne", "fe", "ge")},
        {f"{m}.png" for m in ("oe", "ne", "fe", "ge")},
    )
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "study.json",
        "report.html",
        *models,
        *pictures,
    }
    saved = json.loads((tmp_path / "out/study.json").read_text())
    assert saved["training_rows"] + saved["test_rows"] == 64
    assert (
        f"vecsmith study m --train {arguments[3]} --output out"
        in (tmp_path / "out/report.html").read_text()
    )
    assert "--force" in cli(*arguments).err


def test_the_finding_names_the_cost_and_the_report_repeats_the_notes(found, tmp_path):
    assert f"falls from 1.000 to {found['NE'].general_quality:.3f}" in found.finding
    untidy = [*TRAIN, (TRAIN[0][0], TRAIN[0][1] + "."), (TRAIN[1][0], "")]
    with pytest.warns(vs.VecsmithWarning):
        vs.study(MODEL, untidy, TEST, output=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("count as different") == page.count("1 row with no label") == 1
