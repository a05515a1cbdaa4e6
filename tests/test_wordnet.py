import numpy as np
import pytest
import wn
from samples import fasttext_file

import vecsmith as vs
from vecsmith.core.matrix import unit
from vecsmith.lexicon import finding

WORDS = ["car", "automobile", "vehicle", "motor_car", "Polish", "polish", "shine", "tea"]
LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.0.dtd">
<LexicalResource xmlns:dc="http://purl.org/dc/elements/1.1/">
<Lexicon id="tiny" label="Tiny" language="en" email="" license="" version="1">
<LexicalEntry id="w1"><Lemma writtenForm="car" partOfSpeech="n"/>
<Sense id="s1" synset="y1"/></LexicalEntry>
<LexicalEntry id="w2"><Lemma writtenForm="automobile" partOfSpeech="n"/>
<Sense id="s2" synset="y1"/></LexicalEntry>
<LexicalEntry id="w3"><Lemma writtenForm="vehicle" partOfSpeech="n"/>
<Sense id="s3" synset="y2"/></LexicalEntry>
<Synset id="y1" ili="" partOfSpeech="n"><Definition>a vehicle</Definition>
<SynsetRelation relType="hypernym" target="y2"/></Synset>
<Synset id="y2" ili="" partOfSpeech="n"/>
</Lexicon></LexicalResource>
"""


@pytest.fixture
def model():
    return vs.Embeddings(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 20)))


@pytest.fixture
def no_wordnet(monkeypatch, tmp_path):
    monkeypatch.setattr(finding, "usual_folders", lambda: [finding.own_folder()])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(wn.config, "data_directory", tmp_path / "wn")


def test_a_database_folder(wordnet_folder):
    wordnet = vs.load_wordnet(wordnet_folder)
    car = wordnet.synsets["00000001-n"]
    assert car.lemmas == ("car", "automobile", "motor car")
    assert (car.definition, car.examples) == ("a vehicle with an engine", ("we went by car",))
    pairs = wordnet.lexicon().pairs
    assert ("cheap", "inexpensive") in pairs["synonym"]
    assert ("cat", "beast") in pairs["hypernym"]


def test_retrofitting_matches_a_plain_version_and_keeps_the_words(model, wordnet_folder):
    before = model.vectors.copy()
    aligned = vs.refine(model, vs.WordNetAlignment(method="retrofit", wordnet=wordnet_folder))
    neighbours = {0: [1, 2, 3], 1: [0, 2, 3], 2: [0, 1, 3], 3: [0, 1, 2], 5: [6], 6: [5]}
    origins = moved = unit(before)
    for _ in range(10):
        moved = np.array(
            [(origins[i] + moved[neighbours.get(i, [i])].mean(0)) / 2 for i in range(8)]
        )
    np.testing.assert_allclose(aligned.vectors, unit(moved), atol=1e-6)
    assert aligned.similarity("car", "automobile") > model.similarity("car", "automobile") + 0.3
    assert aligned.words == model.words
    assert aligned.history[-1]["words_covered"] == 6
    assert np.array_equal(model.vectors, before)


def test_held_out_pairs_leave_every_relation():
    lexicon = vs.Lexicon("x", {"synonym": [("a", "b"), ("a", "c")], "hypernym": [("B", "a")]})
    assert lexicon.without([("a", "b")]).pairs == {"synonym": [("a", "c")], "hypernym": []}


def test_no_shared_word_suggests_the_cause(wordnet_folder):
    with pytest.raises(vs.DataError, match="language"):
        vs.refine(vs.Embeddings("茶杯", np.eye(2)), vs.WordNetAlignment(wordnet=wordnet_folder))


def test_subwords_are_dropped_and_the_model_says_so(write, wordnet_folder):
    model = vs.load(write(fasttext_file(WORDS, np.eye(12), 4)))
    with pytest.warns(vs.VecsmithWarning, match="subwords were dropped"):
        aligned = vs.refine(model, vs.WordNetAlignment(method="retrofit", wordnet=wordnet_folder))
    assert aligned.subwords is None
    assert aligned.history[-1]["subwords_dropped"]


def test_a_lexicon_of_the_wn_library(no_wordnet, write):
    wn.add(write(LMF, "tiny.xml"), progress_handler=None)
    for source in ("tiny:1", "tiny", None):
        pairs = vs.load_wordnet(source).lexicon().pairs
        assert pairs["synonym"] == [("car", "automobile")]
        assert pairs["hypernym"] == [("car", "vehicle"), ("automobile", "vehicle")]
    with pytest.raises(FileNotFoundError, match="installed: tiny:1"):
        vs.load_wordnet("oewn:2024")


def test_the_usual_places_are_tried(wordnet_folder, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(wordnet_folder))
    assert "00000001-n" in vs.load_wordnet().synsets


def test_without_a_wordnet_the_error_gives_the_install_command(no_wordnet):
    with pytest.raises(vs.ResourceError, match="apt install wordnet-base"):
        vs.load_wordnet()


def test_a_damaged_database(wordnet_folder):
    with pytest.raises(FileNotFoundError, match=r"data\.noun"):
        vs.load_wordnet(wordnet_folder.parent)
    (wordnet_folder / "data.adv").write_text("00000009 00 r 02 only_one 0")
    with pytest.raises(vs.FormatError, match=r"data\.adv, line 1"):
        vs.load_wordnet(wordnet_folder)


def test_the_demo_falls_back_on_wn_where_there_is_no_apt(no_wordnet, monkeypatch, write):
    from vecsmith.demo.fetching import find_or_fetch_wordnet

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(wn, "download", lambda *_, **__: wn.add(write(LMF), progress_handler=None))
    assert find_or_fetch_wordnet(lambda progress: None).name == "tiny:1"
