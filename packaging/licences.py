"""The licences of all the code of others that the packages hold."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from project import PREFIX, ROOT, files_under, run

# These are compiled in, and so have no library to be found by.
HEADER_ONLY = ["cli11", "cpp-httplib", "eigen", "nanobind", "nlohmann_json", "xxhash"]
# GCC's packages have only their exception to the GPL, so its text is taken from this one.
HAS_THE_GPL = "patchelf"
INTRODUCTION = """Limno carries the works below, each under its own licence.

The libraries are conda-forge's builds. The recipe of each, with the address of its source, is in the feedstock of the
package that is named. They are changed only in their names, symbol tables and compiled-in paths, by
packaging/relocate.py in Limno's source, which can do the same for another build of any of them.
"""

Package = dict[str, Any]


def packages_in(prefix: Path) -> dict[str, Package]:
    records = (json.loads(path.read_text()) for path in (prefix / "conda-meta").glob("*.json"))
    return {record["name"]: record for record in records}


def info_folder(package: Package) -> Path:
    return Path(package.get("extracted_package_dir") or "/nonexistent") / "info"


def fetch_again(packages: list[Package]) -> list[Package]:
    """Licences stay in the package manager's cache, which its user may have cleaned."""
    with tempfile.TemporaryDirectory() as scratch:
        specs = [f"{package['name']}={package['version']}={package['build']}" for package in packages]
        run(ROOT / "scripts" / "conda-install", Path(scratch, "env"), *specs)
        fetched = packages_in(Path(scratch, "env"))
    return [fetched[package["name"]] for package in packages]


def licence_files(package: Package) -> list[Path]:
    installed = [PREFIX / name for name in package["files"] if name.startswith("share/licenses/")]
    return list(files_under(info_folder(package) / "licenses").values()) or installed


def section(title: str, files: Iterable[Path]) -> str:
    texts = (path.read_text(errors="replace").strip() + "\n" for path in files)
    return "\n".join(["=" * 100, title, "=" * 100, *texts])


def conda_sections(libraries: Iterable[Path]) -> list[str]:
    installed = packages_in(PREFIX)
    names = {str(path.resolve().relative_to(PREFIX.resolve())) for path in libraries}
    owners = {name for name, package in installed.items() if not names.isdisjoint(package["files"])}
    packages = [installed[name] for name in [*sorted({*owners, *HEADER_ONLY}), HAS_THE_GPL]]
    if not all(info_folder(package).is_dir() for package in packages):
        packages = fetch_again(packages)
    sections = []
    for package in packages[:-1]:
        home = json.loads((info_folder(package) / "about.json").read_text()).get("home", "")
        title = f"{package['name']} {package['version']} ({package['build']}): {package['license']}\n{home}"
        sections.append(section(title, licence_files(package)))
    return [*sections, section("The GNU General Public License, version 3", licence_files(packages[-1]))]


def page_sections() -> list[str]:
    """Of what the review page bundles."""
    waiting = list(json.loads((ROOT / "web" / "package.json").read_text())["dependencies"])
    sections = {}
    while waiting:
        if (name := waiting.pop()) not in sections:
            folder = ROOT / "web" / "node_modules" / name
            package = json.loads((folder / "package.json").read_text())
            files = sorted(folder.glob("licen[cs]e*", case_sensitive=False))
            sections[name] = section(f"{name} {package['version']}: {package['license']}", files)
            waiting += package.get("dependencies", {})
    return [sections[name] for name in sorted(sections)]


def third_party_licences(libraries: Iterable[Path]) -> str:
    return "\n".join([INTRODUCTION, *conda_sections(libraries), *page_sections()])
