"""The docs' links lead somewhere, and the man pages are sound."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

import roff

ROOT = Path(__file__).resolve().parents[2]


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def mandoc(*flags: str | Path, page: str = "") -> str:
    return subprocess.run(["mandoc", *flags], input=page, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False).stdout


class Links(unittest.TestCase):
    def test_every_relative_link_and_anchor_resolves(self) -> None:
        links = [(page, target) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
                 for target in re.findall(r'(?:\]\(|src=")([^)":]+)[)"]', prose_of(page))]
        self.assertGreater(len(links), 100)
        broken = []
        for page, target in links:
            name, _, anchor = target.partition("#")
            file = page.parent / name if name else page
            if not file.exists() or (anchor and anchor not in anchors_of(file)):
                broken.append(f"{page.name}: {target}")
        self.assertFalse(broken, "\n".join(["", *broken]))


class ManPages(unittest.TestCase):
    def setUp(self) -> None:
        if not shutil.which("mandoc"):
            print("SKIPPED: the man pages' lint, since mandoc is not installed")
            self.skipTest("no mandoc")

    def test_mandoc_has_no_complaint(self) -> None:
        pages = list(ROOT.glob("packaging/man/*.[1-8]"))
        self.assertEqual(len(pages), len(list(ROOT.glob("packaging/man/text/*.md"))))
        # Whether the pages' date is past depends on this machine's clock.
        self.assertEqual(re.sub(r".*date in the future.*\n", "", mandoc("-Tlint", *pages)), "")

    def test_text_is_never_taken_for_roff(self) -> None:
        lines = [".so /etc/passwd", "'br", r'a\fB \" --b ~^ "c" ·']
        page = "\n".join([".TH A 1 2026-01-01", ".SH NAME", *roff.example(lines), ""])
        for line in lines:
            self.assertIn(line, mandoc("-Tutf8", page=page).replace("\u00a0", " "))


if __name__ == "__main__":
    unittest.main()
