"""The manual builds as a site, and its tutorial runs."""

import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import gapk_likelihoods
import gapk_theory


def test_the_site_builds_strictly_with_every_public_name(root, tmp_path):
    command = [
        sys.executable,
        "-m",
        "mkdocs",
        "build",
        "--strict",
        "--site-dir",
        tmp_path,
    ]
    subprocess.run(command, cwd=root, check=True)
    reference = (tmp_path / "reference/index.html").read_text()
    own = [
        n
        for n in gapk_likelihoods.__all__
        if not n.startswith(("boss", "eboss", "desi", "mock"))
    ]
    assert not [
        name for name in [*gapk_theory.__all__, *own] if f'.{name}"' not in reference
    ]


def test_the_tutorial_ends_with_a_verified_figure(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(root / "docs/tutorial.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    printed = [
        out.get("text", "")
        for cell in notebook.cells
        for out in cell.get("outputs", ())
    ]
    assert "PASS" in "".join(printed) and (tmp_path / "posterior.pdf").is_file()
