"""Dialects of delimited text give the same points as a plain CSV file."""

import pytest

from visualizer.tables import extract_points, parse_table, read_table, select_columns

ROWS = [
    (1.5, -2.25, "dog"),
    (1234.5, 0.5, "cat"),
    (-3.0, 4.75, "cat"),
    (0.125, 20000.0, "dog"),
    (7.5, 8.0, "cat"),
]
HEADER = "width,height,kind\n"
BODY = "".join(f"{x},{y},{label}\n" for x, y, label in ROWS)
CLEAN = HEADER + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def format_rows(template, header=HEADER):
    return header + "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(ROWS, 1))


def import_points(table):
    return extract_points(table, select_columns(table))


def get_rows(data):
    return list(
        zip(*data.xy.tolist(), [data.class_names[label] for label in data.labels], strict=True)
    )


WITH_HEADER = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": format_rows("{:10} {:10}   {}", "width height kind\n"),
    "doubled tabs": CLEAN.replace(",", "\t").replace("\tcat", "\t\tcat"),
    "padding": CLEAN.replace(",", " , "),
    "space after commas": format_rows('{}, {}, "{}"'),
    "quoted labels": format_rows('{},{},"{}"'),
    "all quoted": format_rows('"{}","{}","{}"', '"width","height","kind"\n'),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": format_rows('"{}","{}",{}').replace(".", ","),
    "thousands commas": format_rows('"{:,}","{:,}",{}'),
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("20000", "20.000"),
    "thousands spaces": EUROPEAN.replace("1234", "1 234").replace("20000", "20\u202f000"),
    "thousands apostrophes": CLEAN.replace("1234", "1'234"),
    "exponents": format_rows("{:E},{:e},{}"),
    "typographic minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("7.5", "７．５"),
    "currency and units": format_rows("${}\t{} cm²\t{}", "width\theight\tkind\n"),
    "percentages": format_rows("{}%,{}%,{}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n") + ",,\n,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators but for the header": format_rows("{},{},{},"),
    "title": "Pets, measured in 2024\n\n" + CLEAN,
    "padded title": "Pets,,\nRows,5,\n,,\n" + CLEAN,
    "title with numbers": "Measured 12 03 2024\n" + CLEAN.replace(",", " "),
    "comments": "# one, two, three\n" + "# 1 2\n" * 30 + CLEAN + "# the end\n",
    "Markdown": format_rows("| {} | {} | {} |", "| width | height | kind |\n|--:|--:|:--|\n"),
    "ruled": "+--+--+--+\n" + format_rows("| {} | {} | {} |\n+--+--+--+", "|width|height|kind|\n"),
    "Orange": format_rows("{}\t{}\t{}", "width\theight\tkind\nc\tc\tcat dog\n\t\tclass\n"),
    "no units": HEADER + "-,-,\n" + BODY,
    "types": HEADER + "float64,real,string\n" + BODY,
    "units in brackets": HEADER + "(cm),[mm],(name)\n" + BODY,
    "tibble": format_rows(
        "{n} {:8} {:8} {}", "# A tibble: 5 × 3\n width height kind\n <dbl> <dbl> <chr>\n"
    ),
    "ARFF": "% One, two, three\n@RELATION pets\n@attribute width real\n@attribute 'height' real\n"
    + format_rows("{},{},'{}'", "@ATTRIBUTE kind {'cat','dog'}\n@DATA\n%\n").replace(
        "%\n", "% 5\n"
    ),
    "single quotes": format_rows("{},{},'{}'", "'width','height','kind'\n"),
    "separator hint": "sep=;\n" + EUROPEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "group names": "size,size,\n" + CLEAN,
    "units row": HEADER + "cm,cm,\n" + BODY,
    "label first": format_rows("{2},{0},{1}", "kind,width,height\n"),
    "pandas index": format_rows("{n},{},{},{}", "," + HEADER),
    "R row names": format_rows('"{n}" {} {} "{}"', '"width" "height" "kind"\n'),
    "ID column": format_rows("{n}7{n},{},{},{}", "PetID," + HEADER),
    "text ID column": format_rows("#{n},{},{},{}", "#," + HEADER),
    "notes with gaps": format_rows("{},{},{},", "width,height,kind,note\n").replace(
        "dog,\n", 'dog,"big,\n""loud"""\n', 1
    ),
}
WITHOUT_HEADER = {
    "commas": BODY,
    "tabs": BODY.replace(",", "\t"),
    "decimal commas": BODY.replace(",", ";").replace(".", ","),
    "title": "Some pets\n" + BODY,
    "label first": format_rows("{2} {0} {1}", ""),
    "comment with values": "# Pets, N=5, C=2\n" + BODY,
    "comment in words": "% Weighed in May, by hand, twice\n" + BODY,
    "long comment": "# one, two, three, four\n" + BODY,
    "Python's list": repr([list(row) for row in ROWS]),
    "Python's tuples": ">>> rows\n" + repr(ROWS).replace("), ", "),\n "),
    "rows printed one by one": format_rows("[{} {}] {}", ""),
    "index": format_rows("{n},{},{},{}", ""),
    "ARFF": "% 1 2 3\n@relation pets\n@attribute kind {cat,dog,fox}\n@data\n" + BODY,
}


@pytest.mark.parametrize("dialect", WITH_HEADER)
def test_with_a_header(dialect):
    imported = import_points(parse_table(WITH_HEADER[dialect]))
    assert get_rows(imported.dataset) == ROWS
    assert imported.columns == ("width", "height", "kind")
    assert imported.dataset.axis_titles == ("width", "height")
    assert not imported.dataset.equal_axes
    assert (imported.skipped_row_count, imported.warning) == (0, "")


@pytest.mark.parametrize("dialect", WITHOUT_HEADER)
def test_without_a_header(dialect):
    table = parse_table(WITHOUT_HEADER[dialect])
    imported = import_points(table)
    assert get_rows(imported.dataset) == ROWS
    assert imported.dataset.axis_titles == ("x₁", "x₂")
    assert (len(table), table.is_unambiguous, imported.warning) == (5, True, "")


@pytest.mark.parametrize(
    ("encoding", "cat", "dog"),
    [
        ("utf-8", "猫", "狗"),
        ("utf-8-sig", "猫", "狗"),
        ("utf-16", "猫", "狗"),
        ("utf-8", "α", "β"),
        ("utf-8", "да", "нет"),
        ("utf-32", "✓", "✗"),
        ("gbk", "猫", "狗"),
        ("cp1252", "café", "thé"),
    ],
)
def test_encodings_under_any_extension(tmp_path, monkeypatch, encoding, cat, dog):
    monkeypatch.setattr(
        "locale.getencoding", lambda: "utf-8"
    )  # the locale's encoding is tried first
    path = tmp_path / "pets.whatever"
    path.write_bytes(CLEAN.replace("cat", cat).replace("dog", dog).encode(encoding))
    imported = import_points(read_table(path))
    assert imported.columns[0] == "width"
    assert [label for *_, label in get_rows(imported.dataset)] == [dog, cat, cat, dog, cat]


@pytest.mark.parametrize(
    ("cells", "names", "labels"),
    [
        (["+1", "−1", "1", "-1"], ["-1", "1"], [1, 0, 1, 0]),
        (["2.0", "1.0", "1,0", "2"], ["1", "2"], [1, 0, 0, 1]),
        (["10", "9", "-0.0", "0"], ["0", "9", "10"], [2, 1, 0, 0]),
        (["c10", "c2", "B", "7"], ["7", "B", "c2", "c10"], [3, 2, 1, 0]),
        (["é", "e\u0301", " None", "None\0"], ["None", "é"], [1, 1, 0, 0]),
    ],
)
def test_labels_are_merged_and_sorted_by_value(cells, names, labels):
    data = import_points(
        parse_table("".join(f"0.5;{n}.5;{cell}\n" for n, cell in enumerate(cells)))
    ).dataset
    assert (data.class_names, data.labels.tolist()) == (names, labels)


def test_aligned_columns_may_hold_spaces():
    text = "leaf width   leaf length   kind\n1.5    2.5    red oak\n3.5    4.5    elm\n"
    imported = import_points(parse_table(text))
    assert imported.columns == ("leaf width", "leaf length", "kind")
    assert get_rows(imported.dataset) == [(1.5, 2.5, "red oak"), (3.5, 4.5, "elm")]


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,label"])
def test_a_header_of_numbers(header):
    imported = import_points(parse_table(f"{header}\n1.5,2.5,0\n3.5,4.5,1\n"))
    assert get_rows(imported.dataset) == [(1.5, 2.5, "0"), (3.5, 4.5, "1")]
    assert imported.warning == "Line 1 was taken as the header."


def test_a_point_that_looks_like_a_header_of_numbers_is_kept():
    assert len(import_points(parse_table("0,1,2\n3,4,1\n5,6,2\n")).dataset) == 3


def test_extreme_scales_keep_full_precision():
    data = import_points(
        parse_table("1700000000.125,0.00012345678,a\n1700000001.5,1e-4,b\n")
    ).dataset
    assert data.xy.tolist() == [[1700000000.125, 1700000001.5], [0.00012345678, 0.0001]]
