"""Writes man(7) macros, from plain text and from the little Markdown that the docs use."""

import re
import textwrap

SPECIAL = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha"}


def escaped(text: str) -> str:
    """So that it is shown as it stands, and can be pasted into a shell."""
    return "".join(SPECIAL.get(char, char if char.isascii() else rf"\[u{ord(char):04X}]") for char in text)


def guarded(line: str) -> str:
    return r"\&" + line if line.startswith(".") else line


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def inline(text: str) -> str:
    text = re.sub(r"\[((?:`[^`]*`|[^]`])+)\]\(([\w.-]*)(?:#[\w-]+)?\)",
                  lambda link: link[1] + (f" (docs/{link[2]})" if link[2] else ""), text)
    text = re.sub(r"(?<![\w`/])([a-z][\w.-]*)(\([1-8]\))", r"`\1`\2", text)
    return "".join(bold(part) if index % 2 else escaped(part) for index, part in enumerate(text.split("`")))


def filled(text: str) -> list[str]:
    lines = textwrap.wrap(inline(text), 78, break_long_words=False, break_on_hyphens=False)
    return [guarded(line) for line in lines]


def synopsis(text: str) -> str:
    """Placeholders in italics, and what is typed as it stands in bold."""
    def styled(part: str) -> str:
        if not re.search(r"\w", part):
            return escaped(part)
        return rf"\fI{escaped(part)}\fR" if part[0].isupper() else bold(part)

    return guarded("".join(styled(part) for part in re.split(r"([-\w]+)", text)))


def example(lines: list[str]) -> list[str]:
    return [".IP", ".EX", *(guarded(escaped(line)) for line in lines), ".EE"] if lines else []


def table(rows: list[str]) -> list[str]:
    """A list of the first column's terms. Of three columns, the middle one goes beside the term."""
    heads, _, *body = ([cell.strip() for cell in row.strip("|").split("|")] for row in rows)
    lines = []
    for term, *middle, meaning in body:
        if middle:
            term += " (required)" if middle == ["required"] else f" ({heads[1]}: {middle[0]})"
        lines += [".TP", guarded(inline(term)), *filled(meaning)]
    return lines


def from_markdown(text: str) -> list[str]:
    lines: list[str] = []
    for block in re.findall(r"^```.*?^```$|^\S.*?(?=\n\n|\n?\Z)", text, re.MULTILINE | re.DOTALL):
        marks, _, title = block.partition(" ")
        if marks in ("##", "###"):
            lines.append(f".S{'H' if marks == '##' else 'S'} {escaped(title.replace('`', ''))}")
        elif block.startswith("```"):
            lines += example(block.splitlines()[1:-1])
        elif block.startswith("|"):
            lines += table(block.splitlines())
        else:
            lines += [".PP", *filled(block)]
    return lines


def without_idle_breaks(lines: list[str]) -> list[str]:
    """A heading starts a paragraph already, and mandoc warns of a second start."""
    return [line for before, line in zip(["", *lines], lines)
            if line != ".PP" or not before.startswith((".SH", ".SS"))]
