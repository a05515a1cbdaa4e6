import gzip
import json

import openpyxl
import pytest
from samples import lines_of

import vecsmith as vs
from vecsmith.files.tables import read_table

ROWS = [("green tea, hot", "NA"), ('a "cup"\nof it; 茶', "007")]
CLEAN = 'text,label\n"green tea, hot",NA\n"a ""cup""\nof it; 茶",007\n'


def read(path):
    rows = read_table(
        path, {"text": ["text"], "label": ["label"]}, optional={"keyword": ["keyword"]}
    )
    return [(row.cells["text"], row.cells["label"]) for row in rows]


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("text,label", " Text , LABEL"),
        'My "data, 2024\n\n' + CLEAN.replace("NA\n", "NA\r\n,\n\n") + ",,\n",
        'sep=;\nlabel;id;text\nNA;1;green tea, hot\n007;2;"a ""cup""\nof it; 茶"\n',
        'text\tlabel\ngreen tea, hot\tNA\n"a ""cup""\nof it; 茶"\t007\n',
        "\n".join(json.dumps({"Text": text, "label": label}) for text, label in ROWS) + "\n\n",
        json.dumps([{"text": text, "label": label} for text, label in ROWS], indent=1),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_tables_as_people_save_them(content, write):
    assert read(write(content)) == ROWS


def test_workbooks(tmp_path):
    table = [
        ["A title"],
        [],
        [None, "TEXT", "Label"],
        *([None, *row] for row in ROWS),
        [None, "x", 3.0],
    ]
    assert read(write_workbook(tmp_path / "a.xlsx", notes=[["hi"]], data=table)) == [
        *ROWS,
        ("x", "3"),
    ]
    path = write_workbook(tmp_path / "b.xlsx", train=table, test=table[:4])
    with pytest.raises(vs.FormatError, match=r"train, test.*b\.xlsx/train"):
        read(path)
    assert read(path / "test") == ROWS[:1]


def test_quotes_in_bare_files_are_text(write):
    assert read(write('text\tlabel\n"Hi" she said\ta\n"open\tb\n')) == [
        ('"Hi" she said', "a"),
        ('"open', "b"),
    ]
    assert lines_of(vs.prepare(write("text\ntea, cup\n", "one.csv"))) == [["tea", "cup"]]


def test_json_numbers_stay_as_written(write):
    assert read(write('{"text": "a", "label": 1.50}\n{"text": null, "label": true}')) == [
        ("a", "1.50"),
        ("", "true"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("review,label\ntea,a\n", "no column 'text'.*'review'.*--text-column"),
        ("text,label\ntea, hot,a\n", "line 2 has 3 cells"),
        ('text,label\na,b\n"tea,a\ncup,b\n', "line 3.*quoted"),
        ("text,Text,label\na,b,c\n", "two columns"),
        ('{"text": "a", "label": "b"}\n{"text": ', "line 2.*not JSON"),
        ('{"text": ["a"], "label": "b"}', "line 1.*list"),
        ("", "empty"),
        (b"PK\x03\x04 cut", "damaged"),
        ("text,label\n绿茶,a\n".encode("gb18030"), "--encoding"),
    ],
)
def test_faults_name_the_cause(content, message, write):
    with pytest.raises(vs.FormatError, match=message):
        read(write(content))


def test_a_corpus_takes_only_the_text_column(write):
    assert lines_of(vs.prepare(write("id,text\n1,Green tea\n", "a.CSV"))) == [["green", "tea"]]
    assert lines_of(vs.prepare(write("id;评论\n1;喝绿茶\n"), text_column="评论")) == [
        ["喝", "绿茶"]
    ]
