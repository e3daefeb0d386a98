"""Every code block in the docs. A page's blocks run in order, against a server of their own."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest

from intentd_server.cli.main import main
from tests.conftest import ROOT, SHOP, TYPESCRIPT, need, need_node
from tests.harness.server import QuickServer, environment

BLOCKS = {}
for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
    for _, kind, code in re.findall(
        r"^( *)```(.*)\n((?:.*\n)*?)\1```", path.read_text("utf-8"), re.M
    ):
        BLOCKS.setdefault((path.name, kind), []).append(textwrap.dedent(code))
SETUP = {key: blocks for key, blocks in BLOCKS.items() if key[1] == "sh setup"}
RUNNABLE = [key for key in BLOCKS if key[1] not in ("sh setup", "text")]


def furnish(folder, server):
    """The files and the bot that the pages speak of."""
    (folder / ".venv").symlink_to(sys.prefix)
    (folder / "examples").symlink_to(ROOT / "examples")
    shop = "language: en\nintents:\n" + "".join(
        f"  {name}: {texts}\n" for name, texts in SHOP.items()
    )
    for name in ("shop.yaml", "path/to/export/shop.yaml"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(shop)
    (folder / "traffic.csv").write_text("text,intent\nrefund please,refund\n")
    (folder / "exports").mkdir()
    with zipfile.ZipFile(folder / "exports/zipped.zip", "w") as archive:
        archive.writestr("shop.yaml", shop)
    server.client().import_bot("shop", folder / "shop.yaml")


def commands_for(kind, code, folder):
    if kind == "python":
        return [[sys.executable, "-c", code]]
    if kind == "yaml":
        (folder / "bot.yaml").write_text(code)
        return [["intentd", "import", "sample", "bot.yaml"]]
    if kind == "ts":
        need_node()
        (folder / "node_modules").mkdir()
        (folder / "node_modules/intentd").symlink_to(TYPESCRIPT)
        (folder / "sample.mts").write_text(code)
        strict = "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"
        return [
            [TYPESCRIPT / "node_modules/.bin/tsc", *strict, "sample.mts"],
            ["node", "sample.mjs"],
        ]
    assert kind == "sh"
    for program in re.findall(r"^(curl|grpcurl) ", code, re.M):
        need(shutil.which(program), program)
    return [["bash", "-euo", "pipefail", "-c", code]]


@pytest.mark.parametrize(("page", "kind"), RUNNABLE)
def test_the_samples_run(page, kind, tmp_path):
    with QuickServer(tmp_path, store=str(tmp_path / "intentd.db"), real_encoders=True) as server:
        furnish(tmp_path, server)
        code = "\n".join(BLOCKS[page, kind]).replace("localhost:50051", server.address)
        code = code.replace("localhost:8080/", server.url)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = environment(
            {"INTENTD_ADDRESS": server.address, "PATH": path, "no_proxy": "127.0.0.1"}
        )
        for command in commands_for(kind, code, tmp_path):
            subprocess.run(command, cwd=tmp_path, env=env, check=True, timeout=300)


@pytest.mark.parametrize(("page", "kind"), SETUP)
def test_commands_that_install_or_run_for_long_name_real_things(page, kind):
    lines = "".join(SETUP[page, kind]).replace("\\\n", " ").splitlines()
    assert lines
    for words in filter(None, (shlex.split(line, comments=True) for line in lines)):
        program, *rest = words
        if program == "make":
            assert f"\n{rest[0]}:" in (ROOT / "Makefile").read_text()
        if rest[:1] == ["-m"]:
            assert importlib.util.find_spec(rest[1])
        if program.endswith("intentd"):
            known = {flag for option in main.commands[rest[0]].params for flag in option.opts}
            assert {word for word in rest if word.startswith("--")} <= known
        for word in words:
            if (
                re.match(r"(\./)?(client|deploy|docker|examples|scripts)(/|$)", word)
                and "/" in word
            ):
                assert (ROOT / word).exists()


def test_links_lead_to_files_and_headings():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        # In code, [Rome](city) is a span.
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]
