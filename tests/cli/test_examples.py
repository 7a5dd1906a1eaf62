from pathlib import Path

from gapk_theory.cli import main


def test_every_example_is_listed_with_a_description(root, capsys):
    assert main(["examples"]) == 0
    listed = dict(
        line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()
    )
    files = [path for path in (root / "yaml").rglob("*.*") if path.is_file()]
    assert set(listed) == {
        str(p.relative_to(root / "yaml").with_suffix("")) for p in files
    }


def test_a_copy_never_replaces_the_users_file(root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["examples", "quickstart.yaml", "montepython/quickstart"]) == 0
    assert (
        Path("quickstart.yaml").read_text()
        == (root / "yaml/quickstart.yaml").read_text()
    )
    Path("quickstart.param").write_text("mine")
    assert main(["examples", "planck", "montepython/quickstart"]) == 2
    assert (
        Path("quickstart.param").read_text() == "mine"
        and not Path("planck.yaml").exists()
    )
    assert main(["examples", "plank"]) == 2
    assert "planck" in capsys.readouterr().err
