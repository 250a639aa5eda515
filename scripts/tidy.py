"""Runs clang-tidy on the sources whose verdict is not in the cache.

Most of its time goes on the headers, so like sources are first checked as one text. That can only acquit them: any
source with a finding there is checked again alone.
"""

import bisect
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILE_COMMANDS = ROOT / "build" / "lint" / "compile_commands.json"
INCLUDE = re.compile(rb'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
INCLUDE_FOLDERS = [ROOT / "src", ROOT / "include", ROOT / "tests"]
CLANG = "22"  # as clang-tools in environment.yml
TIDY = [
    "clang-tidy",
    "--quiet",
    f"--config-file={ROOT}/.clang-tidy",
    f"--header-filter=^{ROOT}/(src|include|tests|python)/",
]
TIDY += ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-missing-designated-field-initializers"]
BATCH_SIZE = 32
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(
    r"^(?!TEST|INSTANTIATE|static_assert|using [\w: ]+;)"
    r"(?:(?:struct|class|enum class) (\w+)|\w.*?(\w+)(?:\(| =|\{|;))",
    re.MULTILINE,
)
MACRO = re.compile(r"^#define .*", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]  # the compiler first
    key: str

    @property
    def verdict(self) -> Path:
        return Path(os.environ["LIMNO_CACHE"]) / "lint" / self.key

    def save(self, findings: str) -> None:
        # A run during which a file was edited says nothing about this content.
        if self.key == verdict_key(self.path, self.flags):
            self.verdict.parent.mkdir(exist_ok=True)
            partial = self.verdict.with_suffix(f".{os.getpid()}")
            partial.write_text(findings)
            partial.replace(self.verdict)


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    candidates = (folder / name for name in names for folder in [path.parent, *INCLUDE_FOLDERS])
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def with_includes(source: Path) -> list[Path]:
    found = [source]
    for path in found:
        found += [included for included in direct_includes(path) if included not in found]
    return found


def verdict_key(source: Path, flags: tuple[str, ...]) -> str:
    """Covers all that clang-tidy's verdict depends on, and not where the clone is."""
    digest = hashlib.sha256(" ".join([*TIDY, str(source), *flags]).replace(str(ROOT), "").encode())
    digest.update((ROOT / "environment.yml").read_bytes().partition(b"# tools")[0])
    for path in [ROOT / ".clang-tidy", *with_includes(source)]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


@functools.cache
def resource_folder() -> Path:
    """Clang's own headers, such as stddef.h, which the clang-tools package lacks."""
    prefix = Path(os.environ["LIMNO_CACHE"]) / f"clang-{CLANG}"
    if not (prefix / ".complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run([ROOT / "scripts" / "conda-install", prefix, f"clang-{CLANG}"], check=True)
        (prefix / ".complete").touch()
    return prefix / "lib" / "clang" / CLANG


def run_tidy(file: Path, flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    headers = [f"-resource-dir={resource_folder()}", f"-idirafter{os.environ['LIMNO_PREFIX']}/include"]
    with tempfile.TemporaryDirectory() as folder:
        # Only a database can name the compiler, from which clang-tidy finds the standard library.
        entry = {"directory": folder, "file": str(file), "arguments": [*flags, *headers, "-c", str(file)]}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        return subprocess.run([*TIDY, f"-p={folder}", file], capture_output=True, text=True, errors="replace")


def check_alone(source: Source) -> str:
    done = run_tidy(source.path, source.flags)
    findings = (done.stdout or done.stderr).replace(f"{ROOT}/", "") if done.returncode else ""
    if done.returncode < 0:
        return f"{findings}{source.path}: clang-tidy ended with status {done.returncode}\n"
    source.save(findings)
    return findings


def as_one_text(batch: list[Source]) -> tuple[bytes, list[int]]:
    """The sources in turn, with the line on which each starts."""
    lines: list[bytes] = []
    starts = []
    for source in batch:
        included = {line for line in lines if INCLUDE.match(line)}
        starts.append(len(lines) + 1)
        lines += [b"" if line in included else line for line in source.path.read_bytes().splitlines()]
    return b"\n".join(lines) + b"\n", starts


def check_together(batch: list[Source]) -> str:
    if len(batch) <= 1:
        return "".join(map(check_alone, batch))
    text, starts = as_one_text(batch)
    folders = sorted({f"-iquote{source.path.parent}" for source in batch})
    with tempfile.NamedTemporaryFile(suffix=".cpp") as file:
        Path(file.name).write_bytes(text)
        done = run_tidy(Path(file.name), (*batch[0].flags, *folders))
    if done.returncode == 0:
        for source in batch:
            source.save("")
        return ""
    lines = re.findall(rf"(?m)^{re.escape(file.name)}:(\d+):\d+: error:", done.stdout)
    blamed = {batch[bisect.bisect(starts, int(line)) - 1] for line in lines} or set(batch)
    alone = "".join(check_alone(source) for source in batch if source in blamed)
    others = [source for source in batch if source not in blamed]
    # A finding in a header may be anyone's, and text that does not compile is not checked in full.
    if done.returncode < 0 or "[clang-diagnostic-error" in done.stdout or done.stdout.count(": error:") > len(lines):
        return alone + check_together(others)
    for source in others:
        source.save("")
    return alone


def into_batches(sources: list[Source]) -> list[list[Source]]:
    """Sources share a batch if they have the same flags and macros and, at a glance, no private name in common."""
    batches: list[tuple[list[Source], list[str], set[str]]] = []
    for source in sources:
        text = source.path.read_text()
        macros = MACRO.findall(text)
        names = {a or b for part in PRIVATE_PART.findall(text) for a, b in DECLARED_NAME.findall(part)}
        for batch, defined, taken in batches:
            if (batch[0].flags, defined) == (source.flags, macros) and len(batch) < BATCH_SIZE and not names & taken:
                batch.append(source)
                taken |= names
                break
        else:
            batches.append(([source], macros, names))
    return sorted([batch for batch, _, _ in batches], key=len, reverse=True)


def flags_by_file() -> dict[Path, tuple[str, ...]]:
    configure = ["cmake", "--preset", "release", "-B", str(COMPILE_COMMANDS.parent), "-DLIMNO_MERGE=OFF"]
    subprocess.run(configure, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    entries = json.loads(COMPILE_COMMANDS.read_text())
    # Each command ends with `-o OBJECT -c FILE`.
    return {Path(entry["file"]).resolve(): tuple(shlex.split(entry["command"])[:-4]) for entry in entries}


def tidy(paths: list[Path]) -> bool:
    if not paths:
        return True
    flags = flags_by_file()
    findings = [f"{path.relative_to(ROOT)}: error: no target builds this file\n" for path in paths if path not in flags]
    sources = [Source(path, flags[path], verdict_key(path, flags[path])) for path in paths if path in flags]
    unknown = [source for source in sources if not source.verdict.exists()]
    findings += [source.verdict.read_text() for source in sources if source not in unknown]
    resource_folder()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings += pool.map(check_together, into_batches(unknown))
    print(*findings, sep="", end="", flush=True)
    return not any(findings)
