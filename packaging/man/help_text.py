"""Reads what a program prints for --help."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Entry:
    term: str
    text: str


@dataclass
class Help:
    words: list[str]  # Such as ["wattle", "host", "add"].
    printed: str
    summary: str = ""
    usage: str = ""
    options: list[Entry] = field(default_factory=list)  # Arguments too.
    areas: dict[str, list["Help"]] = field(default_factory=dict)  # Subcommands, under their headings.
    examples: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def tree(self) -> Iterator["Help"]:
        yield self
        for commands in self.areas.values():
            for command in commands:
                yield from command.tree()


def entries_of(lines: list[str]) -> list[Entry]:
    entries: list[Entry] = []
    for line in lines:
        if entries and not re.match(r" {2}\S| {6}--", line):
            entries[-1].text = f"{entries[-1].text} {line.strip()}".strip()
        else:
            term, _, text = line.strip().partition("  ")
            entries.append(Entry(re.sub(r",(?=-)", ", ", term), text.strip()))
    return entries


def read_help(program: Path, *path: str) -> Help:
    printed = subprocess.run([program, *path, "--help"], check=True, capture_output=True, text=True).stdout
    page = Help([program.name, *path], printed)
    summary, _, rest = printed.partition("Usage: ")
    page.summary = " ".join(summary.split()).rstrip(".")
    page.usage, _, rest = rest.partition("\n")
    for heading, body, note in re.findall(r"^(?:(\S.*):\n((?: .*\n)+)|(\S.*))", rest, re.MULTILINE):
        lines = body.splitlines()
        if note:
            page.notes.append(note)
        elif heading.startswith("Example"):
            page.examples = [line[2:] for line in lines]
        elif re.match(r" +[a-z]", lines[0]):
            page.areas[heading] = [read_help(program, *path, entry.term) for entry in entries_of(lines)]
        else:
            page.options += entries_of(lines)
    return page
