import csv
import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import click
import pytest

from intentd import EntityType
from intentd_server.cli.main import main
from tests.conftest import SHOP, run_cli
from tests.harness.postgres import free_port
from tests.harness.server import environment

ROOT = Path(__file__).parents[1]
CAFE = ROOT / "examples/cafe.yaml"


@pytest.fixture
def cli(server):
    return partial(run_cli, env={"INTENTD_ADDRESS": server.address})


def test_import_classify_list_and_delete(cli, bot, tmp_path):
    assert "now at revision 1" in cli("import", bot, CAFE).stdout
    shutil.copy(CAFE, tmp_path)
    assert "unchanged" in cli("import", bot, tmp_path).stdout
    first, second = cli(
        "classify", bot, "are you open late", "what is a quasar"
    ).stdout.splitlines()
    assert first.startswith("are you open late -> opening_hours (")
    assert "out of domain" in second
    assert json.loads(cli("classify", bot, "hello", "--json").stdout)["intent"] == "greet"
    row = cli("bots", "--prefix", bot).stdout.splitlines()[1]
    assert row.split() == [bot, "1", "9", "34", "en", "english", "adaptive"]
    assert cli("delete", bot, stdin="n\n").returncode == 1
    assert cli("delete", bot, "--yes").returncode == 0
    assert json.loads(cli("bots", "--prefix", bot, "--json").stdout) == []


def test_a_dry_run_needs_no_server():
    options = "--dry-run", "--json", "--language", "de", "--address", f"127.0.0.1:{free_port()}"
    ran = run_cli("import", "b", CAFE, *options)
    printed = json.loads(ran.stdout)
    assert (printed["warnings"], printed["diff"], "not compared" in ran.stderr) == ([], None, True)
    assert (len(printed["intents"]), printed["language"]) == (9, "de")


def test_an_import_deletes_examples_only_when_asked(cli, client, shop):
    refused = cli("import", shop, CAFE)
    assert refused.returncode == 1
    assert "8 examples that this would delete" in refused.stderr
    assert client.get_bot(shop).intents == SHOP
    cli("import", shop, CAFE, "--append")
    assert "refund" in client.get_bot(shop).intents
    cli("import", shop, CAFE, "--replace")
    assert "refund" not in client.get_bot(shop).intents


def test_export_then_import_makes_an_equal_bot(cli, client, shop, tmp_path):
    client.upsert_intents(
        shop, {"no": ["👎", "a: b # c"]}, out_of_domain=["x"], confidence_threshold=0.3
    )
    cli("export", shop, "-o", file := tmp_path / "bot.yaml")
    cli("import", f"{shop}.copy", file)
    original, copy = (vars(client.get_bot(b)) for b in (shop, f"{shop}.copy"))
    assert copy | {"id": shop, "revision": 2} == original
    piped = cli("export", f"{shop}.copy").stdout
    assert piped == file.read_text(encoding="utf-8")
    assert "unchanged" in cli("import", shop, "-", stdin=piped).stdout


def test_chat_answers_line_by_line_and_escapes_control_characters(cli, client, shop):
    client.upsert_intents(shop, {"\x1b[2Jwipe": ["clear the screen"]})
    ran = cli("chat", shop, stdin="can I get a refund\nbad\0\nclear the screen\n", fresh=True)
    assert ran.stdout.splitlines() == ["refund (100%)", "\\x1b[2Jwipe (100%)"]
    assert (ran.returncode, "NUL" in ran.stderr) == (0, True)


@pytest.mark.parametrize("command", [("classify", "hi"), ("chat",), ("export",)])
def test_an_error_is_one_line(cli, bot, command):
    ran = cli(command[0], bot, *command[1:])
    assert (ran.returncode, len(ran.stderr.splitlines())) == (1, 1)
    assert f"no bot '{bot}'" in ran.stderr


def test_no_variable_makes_a_command_destructive(server, client, shop):
    env = {"INTENTD_ADDRESS": server.address, "INTENTD_YES": "1", "INTENTD_REPLACE": "1"}
    assert run_cli("delete", shop, env=env, stdin="n\n").returncode == 1
    assert "that this would delete" in run_cli("import", shop, CAFE, env=env).stderr
    assert client.get_bot(shop).intents == SHOP


def test_options_have_variables_and_are_documented():
    docs = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    keys = {f"keys {name}": command for name, command in main.commands["keys"].commands.items()}
    for name, command in (main.commands | keys).items():
        assert f"intentd {name}" in docs
        for option in (p for p in command.params if isinstance(p, click.Option)):
            variable = "INTENTD_" + option.opts[0][2:].upper().replace("-", "_")
            may_have_none = option.is_flag or name == "erase"
            assert option.envvar == variable or (may_have_none and option.envvar is None)
            assert option.envvar not in ("INTENTD_YES", "INTENTD_REPLACE")
            assert option.opts[0] in docs


def test_the_example_chatbot_books_confirms_and_answers_two_requests(server):
    dialogue = [
        ("what is a quasar", "I can't help"),
        ("book a table for four on 3 March 2031 at 7pm", "Booked: .* 4 on 2031-03-03 at 19:00"),
        ("how late are you open? also I want to book a table", "We are open.*\nFor how many"),
        ("5", "On which day"),
        ("4 March 2031", "At what time"),
        ("8:15 pm", "Booked: .* 5 on 2031-03-04 at 20:15"),
        ("please cancel my reservation", "Shall I cancel"),
        ("nope", "I have not cancelled"),
        ("cancel my booking", "Shall I cancel"),
        ("when do you close", "I have not cancelled.*\nWe are open"),
        ("cancel my booking", "Shall I cancel"),
        ("yep, go ahead", "It is cancelled"),
    ]
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/chatbot.py"],
        input="".join(f"{said}\n" for said, _ in dialogue),
        text=True,
        env=environment({"INTENTD_ADDRESS": server.address}),
    )
    assert re.fullmatch("Type.*\n" + "".join(f"{reply}.*\n" for _, reply in dialogue), output), (
        output
    )


def test_requests_and_entities_are_shown_and_written(cli, client, shop):
    client.upsert_intents(shop, entities={"day": EntityType(builtin="date")})
    text, now = "where is my order? also, are you open tomorrow", "2027-12-31T23:30+01:00"
    _, first, second, day = cli("classify", shop, text, "--now", now).stdout.splitlines()
    assert re.fullmatch(r"    request track_order \(\d+%\): where is my order.?", first)
    assert second.startswith("    request opening_hours")
    assert day == '    entity day: tomorrow = "2028-01-01"'
    assert cli("chat", shop, stdin=f"{text}\n").stdout.splitlines()[1:3] == [first, second]
    written = cli("classify", shop, "--file", "-", "--now", now, stdin=text).stdout
    (row,) = csv.DictReader(written.splitlines())
    assert [one["intent"] for one in json.loads(row["requests"])] == [
        "track_order",
        "opening_hours",
    ]
    assert [(one["start"], one["value"]) for one in json.loads(row["entities"])] == [
        (38, "2028-01-01")
    ]
    assert cli("classify", shop, text, "--now", "2027-12-31").returncode == 2


@pytest.mark.parametrize("kind", ["csv", "rasa"])
def test_other_export_formats_import_back(cli, client, shop, tmp_path, kind):
    exported = cli("export", shop, "--format", kind, "-o", file := tmp_path / "exported")
    assert "Settings and metadata are not written" in exported.stderr
    cli("import", f"{shop}.copy", file, "--language", "en")
    assert client.get_bot(f"{shop}.copy").intents == SHOP


def test_a_file_of_messages_is_labelled_row_for_row(cli, shop, tmp_path):
    (file := tmp_path / "log.txt").write_text("can I get a refund\n=1+1\nbad\0\nrefund, please\n")
    ran = cli("classify", shop, "--file", file)
    rows = [row[:2] for row in csv.reader(ran.stdout.splitlines())]
    assert rows[1:3] == [["can I get a refund", "refund"], ["'=1+1", "out_of_domain"]]
    assert rows[3:] == [["bad\0", ""], ["refund, please", "refund"]]
    assert (ran.returncode, "4/4" in ran.stderr, "1 message got an error" in ran.stderr) == (
        1,
        True,
        True,
    )
    piped = cli("classify", shop, "--file", "-", "--json", stdin="track my delivery\n")
    assert json.loads(piped.stdout)["intent"] == "track_order"
