"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import io
import unicodedata
import zipfile
from datetime import date, datetime, time, timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from evenhand import InputError, sample_tables
from evenhand.core import threads
from evenhand.data.reader import read
from evenhand.tables import delimited, files
from tests.conftest import BASE
from tests.data.plain import everything, labels, refusal, rows, says

CLEAN = (
    "user,item,rating,day\nZoë,Les Misérables,4.5,saturday\n007,Up,2,\nbo,Up,3,sunday\n"
    "bo,Les Misérables,5,saturday\n"
)
CELLS = [line.split(",") for line in CLEAN.splitlines()]


def joined(separator, cell=str, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in CELLS)


def workbook(date_1904=False, **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(
        content, {"default_date_format": "d/m/yy h:mm", "date_1904": date_1904}
    ) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(table):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def saved(write):
    content = io.BytesIO()
    write(pl.read_csv(CLEAN.encode(), schema_overrides={"user": pl.String}), content)
    return content.getvalue()


SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": joined("\t").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "macos accents": unicodedata.normalize("NFD", CLEAN),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": joined(";").replace("4.5", "4,5"),
    "tabs": joined("\t"),
    "pipes": joined("|"),
    "colons": joined("::"),
    "quoted": joined(",", '"{}"'.format),
    "quoted and spaced": joined(" , ", '"{}"'.format),
    "spaces": joined(",", " {} ".format),
    "no-break space": CLEAN.replace("Les ", "Les\u00a0"),
    "title": "Film club, 2026\nUser:,admin\n\n" + CLEAN,
    "separator line": "sep=;\n" + joined(";"),
    "blank rows": "\n" + CLEAN.replace("\nbo", "\n\n  \n,,,\nbo") + ",,,\n\n",
    "blank column": joined(",", end=",\n"),
    "trailing commas": CLEAN.replace("day\n", "day,\n").replace("day,\n", "day\n", 1),
    "totals": CLEAN + "Total,,14.5,\n",
    "two files joined": CLEAN.replace("bo,Up", "user,item,rating,day\nbo,Up"),
    "code fence": f"```\n{CLEAN}```\n",
    "headers": CLEAN.replace("user,item,rating,day", "User ID, movie_id ,Score (1-5),DAY"),
    "context case": CLEAN.replace("5,saturday", "5,Saturday ", 1).replace("sunday", "Sun"),
    "NA": CLEAN.replace("2,\n", "2,NA\n"),
    "NULL": CLEAN.replace("2,\n", "2,NULL\n"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "parquet": saved(pl.DataFrame.write_parquet),
    "json lines": saved(pl.DataFrame.write_ndjson),
    "gzipped json lines": gzip.compress(saved(pl.DataFrame.write_ndjson)),
    "excel": saved(pl.DataFrame.write_excel),
    "second sheet": workbook(notes=[["Read me"]], empty=[], data=[["Club"], [], *CELLS]),
    "named sheet": workbook(old=CELLS[:2], Feedback=CELLS),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_as_the_clean_file(write, form):
    clean = read(write(CLEAN), context=["day"])
    assert rows(clean)[:2] == [("007", "Up", 2), ("Zoë", "Les Misérables", 4.5)]
    assert everything(read(write(SAVED[form], "a [b].dat"), context=["day"])) == everything(clean)


def test_utf_8_that_looks_odd_is_still_utf_8(write):
    assert read(write("user,item,rating\n€5,naïve,4\n".encode())).items.ids == ("naïve",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_one_accent_far_into_a_file_tells_its_encoding(write, encoding, shift):
    """At the very end of a block, where UTF-8's two bytes for it are parted."""
    rows = f"{'u' * 500},Up,5\n" * 4000
    start = "user,item,rating\n" + rows
    start += "\n" * (2**21 - len(start) - len("Zo") - 1 + shift)
    data = read(write(f"{start}Zoé,Up,4\n{rows}".encode(encoding)))
    assert data.users.ids == ("Zoé", "u" * 500)


def test_encodings_are_named_and_can_be_set(write):
    says(read(write(SAVED["windows"])).notices, "cp1252", "`encoding`")
    cyrillic = write("user,item\nЮля,чай\n".encode("cp1251"))
    assert read(cyrillic, encoding="cp1251").users.ids == ("Юля",)
    says(refusal(cyrillic, encoding="utf-8"), "line 2", "`encoding`")
    says(refusal(cyrillic, encoding="klingon"), "not an encoding")


@pytest.mark.parametrize("title", ["<script>alert(1)</script>", "=1+1", '12" single', "a, b"])
def test_a_title_stays_as_written(write, base_csv, title):
    cell = f'"{title}"' if "," in title else title
    assert read(base_csv, items=write(f"item,title\na,{cell}\nb,Bee\n")).titles[0] == title


@pytest.mark.parametrize(
    ("content", "where"),
    [
        ('Title\n\nuser,item,rating\nu,"two\nlines",3\n\nu,b,x\n', "line 7"),
        ('user,item,rating\nu,"two\nlines",3\nu,7" disc,3\nu,b,x\n', "line 5"),
        (workbook(data=[[], ["Title"], ["user", "item", "rating"], [], ["u", "b", "x"]]), "row 5"),
        ('\n{"user": 1, "item": 2, "rating": "x"}\n', "line 2"),
    ],
    ids=["polars", "csv", "excel", "json"],
)
def test_lines_are_those_of_the_file(write, content, where):
    says(refusal(write(content)), f'{where}: "x"')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "no rows"),
        ("user,item,rating\nu,a,3\nu,b,4,5\n", "line 3"),
        ('user,item\nu,a\nu,"b\nu,c\n', "line 3: a quote is not closed"),
        ("user,movie,channel\nu,a,b\n", '"movie", "channel"'),
        ("user,item,Item\nu,a,b\n", "several columns"),
        ("user,item,rating,rating\nu,a,1,2\n", "several columns"),
        ("user,item,score,minutes\nu,a,1,2\n", "both ratings"),
        ("Wer,Was,Note\nu,a,3\nu,b,4\n", "columns={'user': 'HEADER'}"),
        ("1,10,5\n2,11,3\n", "no header row"),
        ('{"user": 1, "item": 2}\n{"user": \n', "line 2"),
        (gzip.compress(BASE.encode())[:-9], "cut-off"),
        (SAVED["parquet"][:-9], "Parquet"),
        (SAVED["excel"][:-900], "workbook"),
        (workbook(one=CELLS, two=CELLS), '"one", "two"'),
        (bytes(range(256)), "not text"),
        ("user,item\n" + "u" * 2000 + ",a\n", "longer than an id"),
        ("user,item" + ",x" * 6000 + "\n", "too many columns"),
    ],
    ids=range(18),
)
def test_refusals(write, content, cause):
    says(refusal(write(content)), "table.csv", cause)


def test_a_missing_file_suggests_a_neighbour(base_csv):
    says(refusal(base_csv.with_name("bse.csv")), '"base.csv"')
    says(refusal("movielens-100"), '"movielens-100k"')
    says(refusal(base_csv, items=base_csv.with_name("none.csv")), "There is no file")


def test_columns_by_name_and_by_number(write):
    named = write("Wer,Was,Note\nu,a,3\n")
    columns = {"user": "wer", "item": "Was", "rating": "Note"}
    assert rows(read(named, columns=columns)) == [("u", "a", 3)]
    says(refusal(named, columns=columns | {"rating": "Nota"}), 'Did you mean "Note"')
    says(refusal(named, columns={"usr": "Wer"}), 'Did you mean "user"')
    bare = write("10,1,5\n11,2,3\n")
    numbered = read(bare, columns={"user": "2", "item": "1", "rating": "3"})
    assert rows(numbered) == [("1", "10", 5), ("2", "11", 3)]
    assert rows(read(write("1::007::5::9\n"))) == [("1", "007", 5)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1e3"], [1234.5, 1000]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1:30:00", "0:00:30"], [90, 0.5]),
    ],
)
def test_numbers(write, cells, values):
    path = write("user;item;minutes\nu;a;{}\nu;b;{}\n".format(*cells))
    assert read(path).feedback.value.tolist() == values


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_number_needs_a_setting(write, cell, point, comma):
    path = write(f"user;item;plays\nu;a;{cell}\n")
    says(refusal(path), "line 2", cell, "`decimal=")
    assert read(path, decimal="point").feedback.value[0] == point
    assert read(path, decimal="comma").feedback.value[0] == comma


def test_frames_equal_the_file(base_csv, write):
    clean = everything(read(base_csv))
    table = pd.read_csv(base_csv)
    moments = pd.to_datetime(table["timestamp"], unit="s", utc=True).dt.tz_convert("Africa/Accra")
    for frame in (
        pl.read_csv(base_csv),
        pl.scan_csv(base_csv).cast({"item": pl.Categorical, "user": pl.Float64}),
        table,
        table.set_index(["user", "item"]),
        table.astype({"user": float, "item": "category", "rating": "Int64"}),
        table.assign(timestamp=moments, user=[1, "1", 2, 2.0, "3", 3, 4, 4]),
        write(table.astype({"user": float}).to_csv()),
    ):
        assert everything(read(frame)) == clean
    says(refusal([1, 2]), "not a list")
    says(refusal(table.assign(rating="x")), "the feedback frame, row 1")


@pytest.mark.parametrize(
    ("last", "outcome"),
    [("v,007,4.5", 4.5), ('v,007,"4,5"', 4.5), ("v,007,x", "line 150002"), ("v,007,inf", "inf")],
)
def test_a_large_file_whose_last_row_differs(write, last, outcome):
    many = "".join(f"u{n},m{n % 10_000},5\n" for n in range(150_000))
    path = write(f"\ufeffuser,item,rating\n{many}{last}\n")
    if isinstance(outcome, str):
        says(refusal(path), outcome)
    else:
        data = read(path)
        assert (len(data.users), len(data.items)) == (150_001, 10_001)
        assert (data.items[data.feedback.item[-1]], data.feedback.value[-1]) == ("007", outcome)


def test_what_unpacks_too_far_is_refused(write, monkeypatch):
    monkeypatch.setattr(files, "FREE_BYTES", 2**20)
    flood = b"user,item\n" + b"u,a\n" * 2**20
    says(refusal(write(gzip.compress(flood))), "more than 1 MiB")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", flood)
    says(refusal(write(packed.getvalue())), "more than 1 MiB")


def test_a_stray_far_cell_is_refused(write):
    says(refusal(write(workbook(data=[*CELLS, *[[]] * 9000, [None] * 9000 + [1]]))), "stray")


@pytest.mark.parametrize("rule", ["-,-,-", "-,,", "----,----,------", ",,-"])
def test_a_row_of_dashes_names_nobody(write, rule):
    data = read(write(f"user,item,minutes\n{rule}\nana,-,30\n-,x,5\nuser,item,minutes\n"))
    assert rows(data) == [("-", "x", 5), ("ana", "-", 30)]
    says(data.notices, "dashes (line 2)", "header (line 5)")
    data = read(write(f"user,item,minutes\n{rule}\nana,x,30\n"))
    assert (data.users.ids, data.items.ids) == (("ana",), ("x",))


def test_padded_quotes_are_found_at_the_end_of_a_large_file(write):
    data = read(write("user,item\n" + "bo,Pizza\n" * 40_000 + 'ana, "Pizza"\n'))
    assert data.items.ids == ("Pizza",)


def test_attributes_are_kept_in_plain_figures(write, base_csv):
    users = write("user;age\n1;3.0E+01\n2;\uff13\uff10\n3;3,05E+01\n4;1E5\n5;007\n")
    data = read(base_csv, users=users)
    ages = {"1": ["30"], "2": ["30"], "3": ["30.5"], "4": ["1E5"], "5": ["007"]}
    assert labels(data.user_attributes["age"], data.users) == ages


def _hours_open(base_csv, schedule):
    windows = read(base_csv, availability=schedule, timezone="Europe/Rome").availability
    return ((windows.end - windows.start) / 3600).tolist()


@pytest.mark.parametrize("form", ["csv", "excel", "parquet", "pandas", "day numbers"])
@pytest.mark.parametrize(
    ("start", "end", "hours"),
    [
        (date(2026, 3, 14), date(2026, 3, 15), 48),
        (datetime(2026, 3, 14, 18), datetime(2026, 3, 15), 6),
    ],
)
def test_a_last_day_is_taken_in_whatever_the_format(base_csv, tmp_path, form, start, end, hours):
    frame, schedule = pl.DataFrame({"item": "a", "start": start, "end": end}), tmp_path / "open"
    if form == "pandas":
        schedule = pd.DataFrame({"item": ["a"], "start": pd.Timestamp(start)})
        schedule["end"] = pd.Timestamp(end)
    elif form == "day numbers":
        schedule.write_text(f"item,start,end\na,{46095 if hours == 48 else 46095.75},46096\n")
    else:
        getattr(frame, f"write_{form}")(schedule := schedule.with_suffix(".xlsx"))
    assert _hours_open(base_csv, schedule) == [hours]


def test_midnight_that_is_written_out_is_a_time(base_csv, write):
    schedule = write("item,start,end\na,2026-03-14 00:00:00,2026-03-15 00:00:00\n")
    assert _hours_open(base_csv, schedule) == [24]


def test_an_empty_json_lines_file_is_called_empty(write):
    assert refusal(write("\n", "log.jsonl")) == "log.jsonl is empty."


def test_a_header_past_the_limit_is_not_miscounted(write):
    header = ",".join(f"c{number}" for number in range(100_000))
    says(refusal(write(header)), "too many columns. The most is 5,000.")


def test_groups_that_differ_in_case_are_pointed_out(base_csv, write):
    data = read(base_csv, groups=write("group,user\nhome,1\nHOME,2\n"))
    says(data.notices, '"HOME", "home" are different groups')


def test_a_short_row_is_pointed_out_and_a_blank_last_cell_is_not(write):
    says(read(write(BASE + "2,b,3\n")).notices, "cells are missing in line 10")
    assert not any("missing" in notice for notice in read(write(BASE + "2,b,3,\n")).notices)


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_workbook_has_times_of_day_and_durations(write, date_1904):
    header = ["user", "item", "Date", "Start time", "duration"]
    early = ["ana", "Up", date(2026, 3, 14), time(8, 45), timedelta(minutes=90)]
    long = ["bo", "Up", date(2026, 3, 15), time(20, 45), timedelta(hours=25)]
    clean = "user,item,timestamp,minutes\nana,Up,2026-03-14 08:45,90\nbo,Up,2026-03-15 20:45,1500\n"
    book = write(workbook(date_1904, log=[header, early, long]), "log.xlsx")
    assert everything(read(book)) == everything(read(write(clean)))


def test_group_ratings_under_a_strange_header_are_pointed_out(write, base_csv):
    choices = write("members,item,Rating out of 5\n1|2,a,1\n")
    says(read(base_csv, choices=choices).notices, '"Rating out of 5"', "'choices.rating'")
    data = read(base_csv, choices=choices, columns={"choices.rating": "Rating out of 5"})
    assert not data.choices.chosen.any()


@pytest.mark.parametrize("date_1904", [False, True])
def test_durations_of_more_than_a_day(write, date_1904):
    hours = [25, 24 * 45, 24 * 70]
    log = [["user", "item", "duration"], *(["u", f"i{h}", timedelta(hours=h)] for h in hours)]
    assert (
        sorted(read(write(workbook(date_1904, log=log), "log.xlsx")).feedback.value / 60) == hours
    )


def test_a_stored_number_is_not_read_with_a_decimal_comma(write):
    def book(*amounts):
        cells = ([f"u{n}", "a", amount] for n, amount in enumerate(amounts))
        return write(workbook(log=[["user", "item", "amount"], *cells]), "log.xlsx")

    assert read(book(4.5, "3,5"), decimal="comma").feedback.value.tolist() == [4.5, 3.5]
    says(refusal(book(4.125, 3), decimal="comma"), "row 2", "decimals or thousands")


@pytest.mark.parametrize("slip", [20261301, 0])
def test_one_slip_does_not_turn_dates_into_seconds(write, slip):
    path = write(f"user,item,date\nu,a,20260314\nu,b,{slip}\nu,c,20260315\n")
    says(refusal(path), "line 3", "not a date")


def test_a_stored_date_beside_a_time(write):
    frame = pd.DataFrame({"user": ["u"], "item": "a", "date": pd.Timestamp("2026-03-14")})
    clean = write("user,item,timestamp\nu,a,2026-03-14 20:45\n")
    assert everything(read(frame.assign(time="20:45"))) == everything(read(clean))


def test_the_last_day_of_the_calendar_is_no_end(base_csv, write):
    written = write("item,start,end\na,2026-01-01,9999-12-31\n")
    assert read(base_csv, availability=written).availability.end.tolist() == [float("inf")]


@pytest.mark.parametrize("margin", [0, 2])
def test_a_merged_cell_holds_for_each_of_its_rows(write, margin):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.merge_range(margin, margin, margin, margin + 3, "Film club")
        sheet.write_row(margin + 1, margin, ["company", "user", "item", "rating"])
        for top, company, rating in ((margin + 2, "family", 5), (margin + 6, "alone", 1)):
            sheet.merge_range(top, margin, top + 3, margin, company)
            for row, user in ((top, "a"), (top + 2, "b")):
                sheet.merge_range(row, margin + 1, row + 1, margin + 1, user)
            sheet.write_column(top, margin + 2, "xyxy")
            sheet.write_column(top, margin + 3, [rating] * 4)
    clean = "company,user,item,rating\n" + "".join(
        f"family,{user},{item},5\nalone,{user},{item},1\n" for user in "ab" for item in "xy"
    )
    merged = read(write(content.getvalue(), "club.xlsx"), context=["company"])
    assert everything(merged) == everything(read(write(clean), context=["company"]))


@pytest.mark.parametrize("span", [1, 2])
def test_opendocument_is_refused_only_for_merged_cells(write, span):
    def cell(text, more=""):
        opening = f'<table:table-cell office:value-type="string" {more}>'
        return f"{opening}<text:p>{text}</text:p></table:table-cell>"

    table = [
        cell("user") + cell("item"),
        cell("ana", f'table:number-rows-spanned="{span}"') + cell("Up"),
        "<table:covered-table-cell/>" + cell("It"),
    ]
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in table)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="log">{sheet}</table:table>')
    path = write(content.getvalue(), "log.ods")
    if span == 1:
        assert rows(read(path)) == [("ana", "Up", 1)]
    else:
        says(refusal(path), "merged cells", ".xlsx")


def test_a_header_that_polars_takes_for_a_pattern_is_refused(write):
    with pytest.raises(InputError, match="taken for a pattern"):
        read(write("user,item,rating,^a$\nana,x,1,q\n"))


def test_integers_of_128_bits():
    table = pl.DataFrame({"user": [2**100, 7], "item": [1, 2], "rating": [1, 5]})
    data = read(table.cast(pl.Int128))
    assert data.users.ids == (str(2**100), "7") and data.feedback.value.tolist() == [1, 5]


def test_a_long_file_read_in_blocks_equals_the_same_rows_read_whole(tmp_path, monkeypatch):
    log = sample_tables(60, 30, 20_000, 900)["feedback"].sample(fraction=1, shuffle=True, seed=0)
    whole, row = everything(read(log)), pl.int_range(pl.len())
    padded = (
        pl.when(row % 7 == 0).then(" " + pl.col("user", "item")).otherwise(pl.col("user", "item"))
    )
    log.with_columns(padded.name.keep()).write_csv(tmp_path / "log.csv")
    monkeypatch.setattr(threads, "BLOCK", 1_111)
    assert (tmp_path / "log.csv").stat().st_size > delimited._HEAD_BYTES
    assert everything(read(tmp_path / "log.csv")) == whole
