"""The pages of the manual, split into prose and fenced examples."""

import re

from support.environment import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("bench/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def page_name(page):
    return str(page.relative_to(ROOT))


def examples(page):
    """The language and the code of each fenced block."""
    return FENCE.findall(page.read_text())


def prose(page):
    return FENCE.sub("", page.read_text())
