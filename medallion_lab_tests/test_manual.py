"""What the Markdown files point to exists: pages, headings, modules, commands and their options."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from medallion_lab.cli import medallion

ROOT = Path(__file__).parents[1]
PAGES = [page for pattern in ("*.md", "docs/*.md", "prometheus/runbooks/*.md") for page in sorted(ROOT.glob(pattern))]
COMMANDS = medallion.commands
PACKAGES = "|".join(init.parent.name for init in ROOT.glob("medallion_lab/*/__init__.py"))
FOREIGN_OPTIONS = {"--profile"}  # Compose's.


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """As GitHub makes them."""
    headings = [text.content for token, text in pairwise(tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code(page):
    spans = [token.content for token in tokens(page) if token.type in ("code_inline", "fence", "code_block")]
    return [line for span in spans for line in span.splitlines()]


def options(*commands):
    return {"--help"} | {name for command in commands for parameter in command.params for name in parameter.opts}


def is_dead(page, address):
    path, _, anchor = address.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or (anchor and anchor not in anchors(target))


def is_mistyped(line):
    """A line names a command after `medallion`, or by starting with it. It may also be only an option."""
    own = re.sub(r"\"[^\"]*\"|  # .*", "", line)
    named = set(re.findall(r"(?<!\S)--[a-z-]+", own))
    typed = re.search(r"(?:^|(?<!make)(?<!schema) )medallion ([a-z]+)", own)
    first = typed[1] if typed else own.partition(" ")[0]
    if first in COMMANDS:
        return not named <= options(COMMANDS[first])
    return bool(typed) or (first.startswith("--") and not named <= options(*COMMANDS.values()) | FOREIGN_OPTIONS)


def test_every_link_leads_to_a_file_and_to_its_heading():
    links = [
        (page, address)
        for page in PAGES
        for token in tokens(page)
        if (address := token.attrs.get("href") or token.attrs.get("src")) and "://" not in address
    ]
    assert links
    assert [link for link in links if is_dead(*link)] == []


def test_every_module_that_is_named_exists():
    paths = {line for page in PAGES for line in code(page) if re.fullmatch(rf"({PACKAGES})/[\w/]*(\.py)?", line)}
    assert paths
    assert [path for path in paths if not (ROOT / "medallion_lab" / path).exists()] == []


def test_every_command_and_option_that_is_named_exists():
    assert all(map(is_mistyped, ["medallion varify", "medallion run --json", "prune --weeks 2", "--weeks"]))
    assert [(page.name, line) for page in PAGES for line in code(page) if is_mistyped(line)] == []


def test_the_reference_lists_every_command():
    assert COMMANDS.keys() - {line.partition(" ")[0] for line in code(ROOT / "docs/commands.md")} == set()
