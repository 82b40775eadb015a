"""Encodings, label files, standard input, and inputs that must never be overwritten."""

import json

import pytest
from cli_runner import run_cli, run_fit, spawn_cli

TABLE = "u,v,kind\n0.5,1,{0}\n1.5,3,{0}\n4.5,2,{1}\n3.5,7,{1}\n"
RECORDS = json.dumps([{"x": n / 2, "y": n % 3, "color": "ab"[n % 2]} for n in range(8)])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("locale.getencoding", lambda: "utf-8")
    (tmp_path / "x.txt").write_text("0.5 1\n1.5 3\n4.5 2\n3.5 7\n")
    (tmp_path / "y.json").write_text('["a", "a", "b", "b"]')
    (tmp_path / "drawn.json").write_text(RECORDS)
    return tmp_path


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", ["ель", "дуб"]), ("big5", ["貓", "龜"]), ("sjis", ["ね", "う"])],
)
def test_guessed_encoding_is_reported_and_can_be_overridden(working_directory, encoding, names):
    (working_directory / "t.csv").write_bytes(TABLE.format(*names).encode(encoding))
    status, _, (warning,) = run_cli("fit", "t.csv")
    assert status == 0 and "--encoding" in warning and ("GB" in warning or "CP1252" in warning)
    status, output, errors = run_cli("fit", "t.csv", "--json", "--encoding", encoding)
    assert (set(json.loads(output)["classes"]), errors) == (set(names), [])


def test_locale_encoding_takes_precedence_over_other_guesses(working_directory, monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "cp949")
    (working_directory / "t.csv").write_bytes(TABLE.format("가", "나").encode("cp949"))
    assert run_fit("t.csv")["classes"] == ["가", "나"]


def test_encoding_option_does_not_affect_utf8_file_or_byte_order_mark(working_directory):
    (working_directory / "t.csv").write_text("宽,高\n1.5,2\n3.5,1\n", "utf-8")
    (working_directory / "y.txt").write_text("貓\n龜\n", "big5")
    result = run_fit("t.csv", "--label-file", "y.txt", "--encoding", "big5")
    assert (result["columns"][:2], result["classes"]) == (["宽", "高"], ["貓", "龜"])
    (working_directory / "t.csv").write_text("\ufeff" + TABLE.format("é", "ü"), "utf-16-be")
    assert run_fit("t.csv", "--encoding", "utf-16")["classes"] == ["é", "ü"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("t.csv --encoding klingon", "no encoding “klingon”"),
        ("t.csv --encoding base64", "no encoding “base64”"),
        ("t.csv --encoding utf-8", "not text in UTF-8"),
        ("t.csv --label 树", "--encoding"),
        ("iris --label-file y.json", "not a table"),
        ("x.txt", "--label-file"),
        ("x.txt --label-file gone.txt", "gone.txt"),
        ("- --label-file -", "only once"),
    ],
)
def test_invalid_table_options_print_cause(working_directory, arguments, expected_message):
    (working_directory / "t.csv").write_text(TABLE.format("é", "ü"), "cp1252")
    status, _, (line,) = run_cli("fit", *arguments.split())
    assert status == 2 and expected_message in line


def test_table_and_labels_are_read_from_stdin():
    assert json.loads(spawn_cli("fit", "-", "--json", input=RECORDS).stdout) == run_fit(
        "drawn.json"
    )
    piped = spawn_cli("fit", "x.txt", "--label-file", "-", "--json", input="a\na\nb\nb\n")
    assert json.loads(piped.stdout)["loss"] == run_fit("x.txt", "--label-file", "y.json")["loss"]
    empty = spawn_cli("fit", "-", input="")
    assert (empty.returncode, len(empty.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "fit drawn.json --save drawn.json",
        "fit x.txt --label-file y.json --save y.json",
        "export x.txt --label-file y.svg -o y.svg",
    ],
)
def test_no_input_is_overwritten(working_directory, arguments):
    (working_directory / "y.svg").write_text("a\na\nb\nb\n")
    target = working_directory / arguments.split()[-1]
    before = target.read_bytes()
    status, _, (line,) = run_cli(*arguments.split())
    assert status == 2 and target.name in line and target.read_bytes() == before


def test_save_may_overwrite_source_scene():
    run_fit("drawn.json", "--save", "scene.json")
    assert run_fit("scene.json", "--steps", 1, "--save", "scene.json") == run_fit("scene.json")
