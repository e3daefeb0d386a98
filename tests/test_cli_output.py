"""Users' text stays text on a terminal and in a spreadsheet."""

import csv
import json
import sys

from intentd import Entity, Result
from intentd_server.cli.messages import _label
from intentd_server.cli.output import write_file


def test_an_export_cannot_control_the_terminal_and_a_file_gets_it_as_it_is(capsys, monkeypatch):
    text = "text,intent\r\n\x1b[2J\rhi,greet\r\n"
    write_file("-", text)
    assert capsys.readouterr().out == text
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_file("-", text)
    assert capsys.readouterr().out == "text,intent\n\\x1b[2J\\rhi,greet\n"


def test_no_cell_of_a_labelled_file_is_a_formula_with_any_separator(capsys):
    text = "x;=1+1\t=2+2"
    entity = Entity(type="t", text=text, value=text, start=0, end=11, role=None, confidence=1.0)
    _label([(text, Result("greet", entities=[entity]))], 1, as_json=False)
    lines = capsys.readouterr().out.splitlines()
    for separator in ",;\t":
        rows = csv.reader(lines, delimiter=separator)
        assert not any(cell.startswith("=") for row in rows for cell in row)
    (row,) = csv.DictReader(lines)
    assert json.loads(row["entities"])[0]["text"] == row["text"] == text
