import json
from functools import partial

import pytest

from intentd import EntityType, Example, Span
from tests.conftest import SHOP, run_cli


@pytest.fixture
def cli(server):
    return partial(run_cli, env={"INTENTD_ADDRESS": server.address})


def test_a_release_is_promoted_listed_and_rolled_back(cli, client, shop):
    assert cli("promote", shop, "live").stdout == f"{shop}@live is now at revision 1.\n"
    more = "text,intent\ntell me a joke,joke\n"
    cli("import", shop, "-", "--append", "--note", "3f2a9c1\x1b[2J", stdin=more)
    assert json.loads(cli("classify", f"{shop}@live", "hi", "--json").stdout)["revision"] == 1
    assert cli("promote", shop, "live", "--if-at", 2).returncode == 1
    assert cli("promote", shop, "live", "").returncode == 2
    cli("promote", f"{shop}@2", "staging")
    assert "now at revision 2 (was 1)" in cli("promote", shop, "live", "staging").stdout

    _, newest, first = cli("history", shop).stdout.splitlines()
    assert newest.split()[4:7] == ["live,", "staging", "3f2a9c1\\x1b[2J"]
    assert "Created" in first
    assert "now at revision 1 (was 2)" in cli("rollback", shop, "live").stdout
    assert "live is at revision 1, which is not" in cli("history", shop, "--limit", 1).stdout
    assert "staging is at revision 2, which is not" in cli("history", f"{shop}@live").stdout
    assert cli("rollback", f"{shop}@live").returncode == 1
    assert cli("rollback", shop).returncode == 2

    assert "content of revision 1, at revision 3" in cli("rollback", shop, 1).stdout
    assert cli("unlabel", shop, "staging", stdin="n\n").returncode == 1
    assert (client.get_bot(shop).intents, client.list_labels(shop)["staging"]) == (SHOP, 2)
    cli("unlabel", shop, "staging", "--yes")
    assert client.list_labels(shop) == {"live": 1}


def test_a_dry_run_shows_the_diff_that_the_import_then_makes(cli, client, shop):
    city = EntityType(values={"Rome": ["Roma"], "Oslo": []})
    client.upsert_intents(shop, {"send": ["send it to Rome"]}, entities={"city": city})
    before = cli("export", shop).stdout
    client.upsert_intents(
        shop,
        {"send": [Example("send it to Rome", [Span(11, 15, "city", "to")])], "joke": ["a joke"]},
        delete_intents=["opening_hours"],
        remove_examples={"refund": ["can I get a refund"]},
        descriptions={"refund": "Repays"},
        out_of_domain=["\x1b[2J"],
        entities={"city": EntityType(values={"Rome": ["Roma"], "Bern": []})},
        confidence_threshold=0.5,
    )
    after = cli("export", shop).stdout
    title, *lines = cli("diff", shop).stdout.splitlines()
    assert title == f"{shop}, from revision 2 to 3"
    assert {
        "~ setting confidence_threshold from auto to 0.5",
        "+ intent joke",
        "- intent opening_hours",
        "~ intent refund",
        "    description: Repays",
        "    - can I get a refund",
        '    + send it to [Rome]{"entity": "city", "role": "to"}',
        "    + \\x1b[2J",
        "~ entity city",
        "    - Oslo",
        "    + Bern",
    } <= set(lines)
    assert cli("diff", f"{shop}@2", f"{shop}@2").stdout.endswith("No differences.\n")

    cli("import", shop, "-", "--replace", stdin=before)
    tried = cli("import", shop, "-", "--dry-run", stdin=after)
    assert (tried.returncode, "needs --replace" in tried.stderr) == (0, True)
    assert sorted(tried.stdout.splitlines()[1:]) == sorted(lines)
    printed = json.loads(cli("import", shop, "-", "--dry-run", "--json", stdin=after).stdout)
    assert printed["spans"]["send"][0]["spans"][0]["role"] == "to"
    assert printed["diff"]["intents_added"] == ["joke"]
    assert client.get_bot(shop).revision == 4

    cli("import", shop, "-", "--replace", stdin=after)
    assert not client.diff_bot(shop, 3)
