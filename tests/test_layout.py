"""The structure that the manual's page on the design promises."""

import ast
import configparser
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"gapk_theory": "gapk_theory", "likelihoods": "gapk_likelihoods"}
EXAMPLES = {"gapk_examples", "gapk_examples.montepython"}
SOURCES = sorted(path for folder in PACKAGES for path in (ROOT / folder).rglob("*.py"))


def tree(path):
    return ast.parse(path.read_text())


def public_definitions(body, owner=None):
    for node in body:
        if isinstance(
            node, ast.FunctionDef | ast.ClassDef
        ) and not node.name.startswith("_"):
            yield node, owner
            if isinstance(node, ast.ClassDef):
                yield from public_definitions(node.body, node)


def parameters(node):
    if isinstance(node, ast.ClassDef):
        constructors = [n for n in node.body if getattr(n, "name", "") == "__init__"]
        return parameters(constructors[0]) if constructors else []
    found = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
    return [a.arg for a in found if a.arg not in ("self", "cls") and a.arg[0] != "_"]


def undocumented(path):
    """Yield what is public, and has no docstring or one that leaves out a parameter."""
    for node, owner in public_definitions(tree(path).body):
        text = ast.get_docstring(node) or ""
        # A method may point to the one that it overrides.
        overrides = owner and re.search(rf"`[\w.]+\.{node.name}`", text)
        missing = [
            p for p in parameters(node) if not re.search(rf"\b{p}\b", text, re.I)
        ]
        if not text or (missing and not overrides):
            yield f"{path.relative_to(ROOT)}: {node.name}({', '.join(missing)})"


def test_everything_public_documents_its_parameters():
    found = [line for path in SOURCES for line in undocumented(path)]
    assert not found, "\n".join(found)


def test_the_top_of_the_package_shows_the_design():
    assert len(list((ROOT / "gapk_theory").glob("*.py"))) <= 8


def test_every_package_and_data_file_is_shipped():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = {path.parent.relative_to(ROOT).parts for path in SOURCES}
    names = {".".join([PACKAGES[top], *rest]) for top, *rest in folders}
    assert set(setup["options"]["packages"].split()) == names | EXAMPLES
    patterns = re.split(r"[,\s]+", " ".join(setup["options.package_data"].values()))
    for path in (path for folder in PACKAGES for path in (ROOT / folder).rglob("*.*")):
        if path.suffix != ".py" and "__pycache__" not in path.parts:
            assert any(path.match(pattern) for pattern in patterns if pattern), path


def imports(path):
    for node in ast.walk(tree(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_the_likelihoods_use_only_the_named_interface():
    used = {
        name
        for path in (ROOT / "likelihoods").rglob("*.py")
        for name in imports(path)
        if name.startswith("gapk_theory")
    }
    assert used == {
        "gapk_theory",
        "gapk_theory.jax",
        "gapk_theory.toolkit",
        "gapk_theory.cobaya.toolkit",
    }


def test_benchmarks_import_nothing_from_the_tests():
    of_tests = {path.stem for path in (ROOT / "tests").rglob("*.py")} | {"tests"}
    for path in (ROOT / "benchmarks").glob("*.py"):
        assert of_tests.isdisjoint(imports(path)), path


@pytest.mark.parametrize("family", ["gravity", "nonlinear"])
def test_nobody_compares_the_names_of_models(family):
    from gapk_theory.spectra.gravity import GRAVITIES
    from gapk_theory.spectra.nonlinear import MODELS

    names = set(GRAVITIES if family == "gravity" else MODELS)
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in SOURCES
        for node in ast.walk(tree(path))
        if isinstance(node, ast.Compare)
        and any(getattr(part, "value", None) in names for part in ast.walk(node))
    ]
    assert not found
