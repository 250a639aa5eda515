"""Runs the `python` blocks of a page that hold `>>>` as one doctest, in the working folder.

python python_page.py PAGE [--accept]
"""

import doctest
import sys
from pathlib import Path

from transcript import FENCE, File, agrees, read_page


def sessions_of(lines):
    """The page with every other line blank, so that examples keep their line numbers."""
    kept = [""] * len(lines)
    index = 0
    while index < len(lines):
        if lines[index].startswith("```"):
            fence, language, title = FENCE.match(lines[index]).groups()
            end = lines.index(fence, index + 1)
            if language == "python" and not title and lines[index + 1].startswith(">>> "):
                kept[index + 1 : end] = lines[index + 1 : end]
            index = end
        index += 1
    return "\n".join(kept)


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, flags):
        masked_alike = agrees(want.replace("<BLANKLINE>", "").splitlines(), got.splitlines())
        return masked_alike or super().check_output(want, got, flags)


class Acceptor(doctest.DocTestRunner):
    """Notes changed output. An exception that the page does not expect still fails."""

    def __init__(self):
        super().__init__(Checker(), verbose=False, optionflags=doctest.ELLIPSIS)
        self.changes = []

    def report_failure(self, out, test, example, got):
        if example.exc_msg:
            return super().report_failure(out, test, example, got)
        start = example.lineno + example.source.count("\n")
        lines = [line.rstrip() or "<BLANKLINE>" for line in got.splitlines()]
        return self.changes.append((slice(start, start + example.want.count("\n")), lines))


def main(page, accept):
    lines = page.read_text().split("\n")
    for step in read_page(lines):
        if isinstance(step, File):
            Path(step.name).parent.mkdir(parents=True, exist_ok=True)
            Path(step.name).write_text("".join(line + "\n" for line in step.lines))
    test = doctest.DocTestParser().get_doctest(sessions_of(lines), {"__name__": "__main__"}, page.name, str(page), 0)
    assert test.examples, f"{page} has no example"
    if not accept:
        return doctest.DocTestRunner(Checker(), verbose=False, optionflags=doctest.ELLIPSIS).run(test).failed
    acceptor = Acceptor()
    failed = acceptor.run(test).failed
    for place, output in reversed(acceptor.changes):
        lines[place] = output
    page.write_text("\n".join(lines))
    return failed - len(acceptor.changes)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--accept" in sys.argv[2:]) > 0)
