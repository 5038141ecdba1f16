"""Walks the help of all four programs."""

import re
import shlex
import unittest
from collections.abc import Iterator

from help_text import Help, read_help
from programs import BIN, is_built, run

PROGRAMS = [read_help(BIN / name) for name in ("wattle", "wattle-agent", "wattle-coordinator", "wattle-train")
            if is_built(name)]
PAGES = [page for program in PROGRAMS for page in program.tree()]


def calls_in(page: Help) -> Iterator[list[str]]:
    """The words of each call of the page's program in its examples."""
    for line in "\n".join(page.examples).replace("\\\n", " ").splitlines():
        words = shlex.shlex(re.sub(r"\$\((.*)\)", r"1; \1", line), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        call: list[str] = []
        for word in [*words, ";"]:
            if not word.strip(words.punctuation_chars):
                if call:
                    yield call
                call = []
            elif call or word == page.words[0]:
                call.append(word)


class HelpTest(unittest.TestCase):
    def test_each_command_has_an_example_of_itself(self) -> None:
        self.assertIn(["wattle", "host", "test-power"], [page.words for page in PAGES])
        for page in PAGES:
            self.assertIn(page.words, [call[:len(page.words)] for call in calls_in(page)])

    def test_wattles_examples_parse(self) -> None:
        for call in (call for page in PROGRAMS[0].tree() for call in calls_in(page)):
            parsed = run("wattle", "__parse", *call[1:])
            self.assertEqual((parsed.returncode, parsed.stderr), (0, ""), call)
        for wrong in (["jobs", "--lats", "5"], ["logs"], ["host"], ["hosts", "extra"]):
            self.assertEqual(run("wattle", "__parse", *wrong).returncode, 2)

    def test_the_other_programs_examples_use_their_own_flags(self) -> None:
        for program in PROGRAMS[1:]:
            for call in (call for page in program.tree() for call in calls_in(page)):
                page = [each for each in program.tree() if each.words == call[:len(each.words)]][-1]
                known = {word for entry in page.options for word in re.split("[, ]", entry.term)}
                self.assertLessEqual({word for word in call if word.startswith("-")}, known)

    def test_help_fits_and_explains_each_option(self) -> None:
        for page in PAGES:
            self.assertEqual([line for line in page.printed.splitlines() if len(line) > 100], [])
            self.assertEqual([entry.term for entry in page.options if not entry.text], [])

    def test_the_help_command_says_what_the_flag_says(self) -> None:
        for page in PROGRAMS[0].tree():
            self.assertEqual(run("wattle", "help", *page.words[1:]).stdout, page.printed)
        self.assertIn("Energy", PROGRAMS[0].areas)
        wrong = run("wattle", "help", "host", "drian")
        self.assertEqual(wrong.returncode, 2)
        self.assertIn("did you mean drain?", wrong.stderr)

    def test_all_programs_tell_one_version(self) -> None:
        version = run("wattle", "--version").stdout.split()[1]
        self.assertRegex(version, r"^\d+\.\d+\.\d+")
        for name in (program.words[0] for program in PROGRAMS):
            self.assertEqual(run(name, "--version").stdout, f"{name} {version}\n")


if __name__ == "__main__":
    unittest.main()
