import sys
from datetime import UTC, date, datetime, time

import openpyxl
import pytest

from streamlearn.errors import InputError, MissingExtraError

MIDNIGHT = datetime(2026, 3, 4, tzinfo=UTC).timestamp()


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()  # Its first sheet stays empty.
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "plant.xlsx")
        return tmp_path / "plant.xlsx"

    return workbook


def test_a_sheet_is_read_as_a_person_laid_it_out(workbook, load):
    rows = [
        [None, "Boiler house, March"],
        [],
        [None, "Time", "pump/current", "pump/on", "mode"],
        [None, datetime(2026, 3, 3, 23, 59, 30), 1.234, True, 'eco, "low"'],
        [None, datetime(2026, 3, 4), 1234, False, None],
        [None, datetime(2026, 3, 4, 0, 0, 30), "#DIV/0!", None, "off peak"],
    ]
    assert load(workbook(Notes=[["Read me"], ["Exported by hand"]], March=rows)) == [
        ("mode/value", 'eco, "low"', MIDNIGHT - 30),
        ("pump/current", 1.234, MIDNIGHT - 30),
        ("pump/on", True, MIDNIGHT - 30),
        ("pump/current", 1234, MIDNIGHT),
        ("pump/on", False, MIDNIGHT),
        ("mode/value", "off peak", MIDNIGHT + 30),
    ]


def test_a_date_beside_a_time_and_a_numbered_device(workbook, load):
    rows = [["Date", "Time", "device_id", "amps"]]
    rows += [[date(2026, 3, 4), time(0, 1), device, 2.5] for device in (7, 8)]
    assert load(workbook(Log=rows)) == [(f"{n}/amps", 2.5, MIDNIGHT + 60) for n in (7, 8)]


def test_one_of_several_sheets_has_to_be_named(workbook, load):
    path = workbook(A=[["time", "a"], [0, 1]], B=[["time", "b"], [0, 2]])
    assert load(path, sheet="B") == [("b/value", 2, 0)]
    for sheet in None, "C":
        with pytest.raises(InputError, match=r"'A', 'B'\. Name one with --sheet"):
            load(path, sheet=sheet)


def test_an_empty_workbook_and_a_missing_extra_are_named(workbook, load, monkeypatch):
    with pytest.raises(InputError, match="it is empty"):
        load(workbook())
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(MissingExtraError, match=r"\.\[excel\]"):
        load(workbook())
