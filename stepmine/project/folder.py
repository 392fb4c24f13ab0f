"""Makes a project folder. It needs neither DVC nor git, and replaces no file."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from stepmine.project.params import params_text
from stepmine.project.pipeline import TEMPLATES, pipeline_text, plant_pipeline_text
from stepmine.settings import Settings, load_settings
from stepmine.settings.layout import Layout, home_of
from stepmine.settings.project import PARAMS
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.names import listed

_OUTPUTS = ("model", "run", "report", "metrics")
_TRACKED = ("train", "labels.csv", "unlabelled", "videos")
_NOT_DATA = ".DS_Store\n._*\nThumbs.db\n"


def init_project(folder: Path, stations: Sequence[str] = ()) -> list[Path]:
    """Start a project for a user's own videos, or add what its stations lack. Gives the files written."""
    if (folder / PARAMS).is_file():
        settings = load_settings(folder / PARAMS)
        if lacking := [name for name in stations if name not in settings.stations]:
            raise InputError(
                f"{folder / PARAMS}: it is yours now, so it is not replaced. "
                f"Add {listed(lacking)} under `stations` there, and run this again."
            )
    else:
        settings = Settings().with_stations({name: f"{home_of(name)}data/videos" for name in stations})
    starters = {
        "reference.yaml": (TEMPLATES / "reference.yaml").read_text(encoding="utf-8"),
        "data/labels.csv": "video,activity,start_s,end_s,person\n",
    }
    layout = Layout.of(settings.stations)
    files = {home_of(station) + name: text for station in layout.stations for name, text in starters.items()}
    originals = {name: own.like for name, own in settings.stations.items() if own.like}
    for name, original in originals.items():  # DVC wants the file to be there
        files[f"{home_of(name)}reference.yaml"] = f"# This station uses the reference of {original}.\n"
    pipeline = plant_pipeline_text(originals.values()) if layout.has_index else pipeline_text()
    return create_project(folder, settings, pipeline, files)


def create_project(folder: Path, settings: Settings, pipeline: str, files: dict[str, str]) -> list[Path]:
    """Add what the folder lacks of a project and of `files`. Gives the files that were written."""
    layout = Layout.of(settings.stations)
    _refuse_if_in_use(folder, layout)
    homes = [home_of(station) for station in layout.stations]
    for name in ("data/train", "data/unlabelled", "data/videos", "history"):
        for home in homes:
            (folder / home / name).mkdir(parents=True, exist_ok=True)
    in_git = _join_git(folder)
    files = {
        "dvc.yaml": pipeline,
        PARAMS: params_text(settings),
        "units/.gitkeep": "",
        **{f"{home}{name}/.gitkeep": "" for home in homes for name in ("corrections", "variants")},
        ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n"
        + ("" if in_git else "    no_scm = true\n"),
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        ".dvcignore": _NOT_DATA,
        # What `dvc add` writes, less the hashes, which the first `dvc repro` fills in.
        **{
            f"{home}data/{name}.dvc": f"outs:\n- hash: md5\n  path: {name}\n"
            for home in homes
            for name in _TRACKED
        },
        **files,
    }
    written = [folder / name for name in files if not (folder / name).exists()]
    for path in written:
        with whole_file(path) as draft:
            draft.write_text(files[path.relative_to(folder).as_posix()], encoding="utf-8")
    for home in dict.fromkeys(["", *homes]):
        _keep_footage_out_of_git(folder / home / ".gitignore")
    return written


def _refuse_if_in_use(folder: Path, layout: Layout) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the project.")
    pipeline = folder / "dvc.yaml"
    if pipeline.exists():
        if b"stepmine " not in pipeline.read_bytes():
            raise InputError(f"{pipeline} is another project's pipeline. Name a new folder.")
        if layout.has_index and b"stepmine plant " not in pipeline.read_bytes():
            raise InputError(f"{pipeline} is the pipeline of one station. Remove it, and run this again.")
        return
    if (lock := folder / "dvc.lock").is_file() and b"cmd: stepmine " in lock.read_bytes():
        return  # its outputs are those of the pipeline that was removed
    for name in ("report",) if layout.has_index else _OUTPUTS:
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is in the way: `dvc repro` writes there, and first removes what it finds. "
                "Move it, or name a new folder."
            )


def _join_git(folder: Path) -> bool:
    """Make the folder a repository, unless one already covers it. False where git is not installed."""
    git = shutil.which("git")
    if git is None:
        return False
    # 0: a repository above ignores the folder; 1: one covers it; 128: there is none.
    ignored = subprocess.run([git, "check-ignore", "-q", "dvc.yaml"], cwd=folder, capture_output=True)
    return (
        ignored.returncode == 1
        or subprocess.run([git, "init", "-q"], cwd=folder, capture_output=True).returncode == 0
    )


def _keep_footage_out_of_git(gitignore: Path) -> None:
    before = gitignore.read_bytes() if gitignore.exists() else b""
    lacking = [line for line in (TEMPLATES / "gitignore").read_bytes().split() if line not in before.split()]
    if lacking:
        with gitignore.open("ab") as file:
            file.write(b"\n".join([*([b""] if before else []), *lacking, b""]))
