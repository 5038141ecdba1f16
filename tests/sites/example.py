"""A worked example in the docs: the files that it shows, and its commands with what they print."""

import re
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


@dataclass
class Step:
    user: str
    command: str
    shown: list[str]

    def check(self, code: int, output: str) -> None:
        """Each line that is shown must be printed, in order. "…" stands for anything."""
        lines = iter(" ".join(line.split()) for line in output.splitlines())
        for shown in self.shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
            found = any(re.fullmatch(pattern, line) for line in lines)
            assert found, f"{self.command}\ndoes not print\n{shown}\nbut\n{output}"
        is_refusal = bool(self.shown) and self.shown[-1].startswith("wattle:")
        assert (code != 0) == is_refusal, f"{self.command}\nexits with {code}:\n{output}"


class Example:
    def __init__(self, page: str) -> None:
        self.files: dict[tuple[str, str], str] = {}
        self.steps: dict[str, list[Step]] = {}
        for section in (DOCS / page).read_text(encoding="utf-8").split("\n## "):
            for kind, text in re.findall(r"^```(\S*)\n(.*?)^```", section, re.MULTILINE | re.DOTALL):
                if kind == "console":
                    self.steps.setdefault(section.split("\n")[0], []).extend(steps_in(text))
                    continue
                title = re.match(r"# (/\S+) on (.*)", text)
                assert title, f"no test runs this block of {page}:\n{text}"
                self.files[title[1], title[2]] = text

    def files_on(self, place: str) -> dict[str, str]:
        return {path: text for (path, where), text in self.files.items() if where == place}


def steps_in(block: str) -> list[Step]:
    steps: list[Step] = []
    for line in block.replace("\\\n", "").splitlines():
        if prompt := re.match(r"(\w+)@head[$#] (.*)", line):
            steps.append(Step(prompt[1], prompt[2], []))
        else:
            steps[-1].shown.append(line)
    return steps
