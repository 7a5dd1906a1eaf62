import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text())],
    ids=lambda p: p.stem,
)
def test_examples_run(page, tmp_path, monkeypatch, request):
    examples = EXAMPLE.findall(page.read_text())
    if re.search(r"packages|boss_dr12|bao\.", "".join(examples)):
        monkeypatch.setenv("COBAYA_PACKAGES_PATH", request.getfixturevalue("packages"))
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples:
        exec(compile(example, str(page), "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
