"""Files to write and shell commands with their output, as text cases and the docs hold them."""

import difflib
import os
import re
import subprocess
from dataclasses import dataclass, field

TIMES = re.compile(r'(?<="seconds":) ?[\d.e+-]+|(?<=\btime=")[\d.]+|\b\d+\.\d+(?= s\b)')
MEMORY = re.compile(r"(?<=^  Memory)(?: +[\d,]+ MB)+$")
EXIT = re.compile(r"\[exit \d+\]")
FENCE = re.compile(r"(`{3,})(\w*)(?: +title=\"(.+)\")?")


@dataclass
class File:
    name: str
    lines: list[str] = field(default_factory=list)


@dataclass
class Command:
    text: str
    start: int  # the index of the line at which its output starts
    lines: list[str] = field(default_factory=list)


def read_steps(lines, start, end, *, files):
    """The steps in lines[start:end]. Blank lines and comments before a step belong to none."""
    steps = []
    for index in range(start, end):
        line = lines[index]
        last = steps[-1] if steps else None
        if isinstance(last, Command) and last.text.endswith("\\"):
            last.text += "\n" + line
            last.start += 1
        elif line.startswith("$ "):
            steps.append(Command(line[2:], index + 1))
        elif files and line.startswith("--- "):
            steps.append(File(line[4:].strip()))
        elif last:
            last.lines.append(line)
        else:
            assert not line or line.startswith("#"), f"line {index + 1} is in no file and follows no command"
    for step in steps:
        while step.lines and (not step.lines[-1] or (files and step.lines[-1].startswith("## "))):
            step.lines.pop()
    return steps


def read_case(lines):
    return read_steps(lines, 0, len(lines), files=True)


def read_page(lines):
    """The `console` blocks of a Markdown page, and the blocks that name a file."""
    steps = []
    index = 0
    while index < len(lines):
        if lines[index].startswith("```"):
            fence, language, title = FENCE.match(lines[index]).groups()
            end = lines.index(fence, index + 1)
            if title:
                steps.append(File(title, lines[index + 1 : end]))
            elif language == "console":
                steps += read_steps(lines, index + 1, end, files=False)
            index = end
        index += 1
    return steps


def masked(lines):
    return [MEMORY.sub(" #", TIMES.sub("#", line.rstrip())) for line in lines]


def agrees(expected, actual):
    """Times, memory and trailing spaces aside. An expected line of three dots stands for any lines."""
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line + "\n") for line in masked(expected))
    return re.fullmatch(pattern, "".join(line + "\n" for line in masked(actual))) is not None


def run_command(command, program, folder, *, show_exit):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command.text],
        cwd=folder,
        env={**os.environ, "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=120,
    )
    output = done.stdout.decode(errors="backslashreplace").replace(f"{folder}/", "").rstrip()
    lines = [line.rstrip() for line in output.split("\n")] if output else []
    stated = any(EXIT.fullmatch(line) for line in command.lines)
    if done.returncode not in ((0,) if show_exit or stated else (0, 1, 2)):
        lines.append(f"[exit {done.returncode}]")
    return lines


def replay(path, read, program, folder, *, show_exit, accept):
    """Runs a transcript in `folder`. Gives the differences, or with `accept` writes the new output into the file."""
    lines = path.read_bytes().decode().split("\n")
    changes = []
    for step in read(lines):
        if isinstance(step, File):
            (folder / step.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / step.name).write_bytes("".join(line + "\n" for line in step.lines).encode())
        elif not agrees(step.lines, actual := run_command(step, program, folder, show_exit=show_exit)):
            changes.append((step, actual))
    if accept and changes:
        for step, actual in reversed(changes):
            lines[step.start : step.start + len(step.lines)] = actual
        path.write_bytes("\n".join(lines).encode())
        return ""
    report = []
    for step, actual in changes:
        report.append(f"{path}:{step.start}: $ {step.text}")
        report += difflib.unified_diff(masked(step.lines), masked(actual), "expected", "actual", lineterm="")
    return "\n".join(report)
