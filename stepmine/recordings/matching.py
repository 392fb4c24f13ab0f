"""The one way from what people typed to videos and recordings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from stepmine.recordings.recording import Recording
from stepmine.recordings.videos import Video
from stepmine.storage.places import locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed, step_key, tidy
from stepmine_eventlog.video_names import has_video_ending

_FULL_PATH = re.compile(r"[/\\]|[A-Za-z]:[/\\]|\w+://")


def _parts(name: str) -> list[str]:
    """From the file upwards, as far as the folders are known, and without the ending."""
    file, *folders = [part.strip() for part in re.split(r"[/\\]+", tidy(name))[::-1]]
    known = folders[: [*folders, ".."].index("..")]
    stem = PurePosixPath(file).stem if has_video_ending(file) else file
    return [stem, *(folder for folder in known if folder not in ("", "."))]


def _folded(name: str) -> list[str]:
    return [part.casefold() for part in _parts(name)]


def _as_uploaded(name: str) -> str:
    """What is left of a name that was uploaded to Label Studio."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))


class Matcher:
    """Finds a video by its content, by its name with or without the ending, or by a path.

    Folders that contradict each other never match. A full path of another machine says where the file lay
    there, so its folders count only where they tell videos apart.

    >>> matcher = Matcher(Video(address=f"/day/{line}/1.mp4", name=line) for line in "ab")
    >>> matcher.find("D:/export/b/1.avi").address, matcher.find("c/1.mp4")
    ('/day/b/1.mp4', None)
    """

    def __init__(self, videos: Iterable[Video], paths_move: bool = True) -> None:
        """Unless `paths_move`, a full path names only the video that lies there."""
        self._videos, self._paths_move = list(dict.fromkeys(videos)), paths_move
        self._by_name, self._by_upload, self._by_content = (
            defaultdict[str, list[Video]](list) for _ in "abc"
        )
        self._folders: set[str] = set()
        for video in self._videos:
            name, *folders = _folded(video.address)
            self._by_name[name].append(video)
            self._by_upload[_as_uploaded(name)].append(video)
            self._by_content[video.sha256 or ""].append(video)
            self._folders.update(folders[:1])

    def find(self, typed: str, sha256: str = "") -> Video | None:
        """The one video that is meant. A name that fits several is refused."""
        found = self.fitting(typed, sha256)
        if len(found) > 1:
            raise InputError(
                f'"{typed}" could be {listed(video.address for video in found)}. Add its folder to the name.'
            )
        return found[0] if found else None

    def find_each(self, names: Iterable[str]) -> dict[str, Video | None]:
        """For the names of one table. Where they lie in several folders, those cannot all be one video."""
        found = {typed: self.find(typed) for typed in names}
        folders = defaultdict(set)
        for typed, video in found.items():
            folders[video].update(_folded(typed)[1:2])
        return {
            typed: video if video and (len(folders[video]) < 2 or _agree(typed, video, depth=2)) else None
            for typed, video in found.items()
        }

    def fitting(self, typed: str, sha256: str = "") -> list[Video]:
        """The videos that fit best. Cameras reuse names, so where the content is known it decides."""
        if sha256 and (same := self._by_content.get(sha256)):
            return _closest(typed, same)
        name = _folded(typed)[0]
        named = self._by_name.get(name) or self._by_upload.get(name, [])
        return _closest(typed, [v for v in named if not (sha256 and v.sha256) and self._may_lie(typed, v)])

    def select(self, pattern: str, below: str) -> list[Video]:
        """Every video of that name or folder. Cameras put brackets into names, so a pattern is tried last."""
        pattern = pattern.strip().rstrip("/")
        relative = {video: video.address.removeprefix(below).lstrip("/") for video in self._videos}
        named = [v for v in self._by_name.get(_folded(pattern)[0], []) if _agree(pattern, v)]
        named += [video for video, path in relative.items() if path.startswith(f"{pattern}/")]
        return named or [video for video, path in relative.items() if fnmatchcase(path, pattern)]

    def _may_lie(self, typed: str, video: Video) -> bool:
        if _agree(typed, video):
            return True
        if not (self._paths_move and _FULL_PATH.match(typed)):
            return False
        if (there := Path(typed)).is_absolute() and locate(there).exists():
            return locate(there).sha256() == (video.sha256 or video.location.sha256())
        is_here = typed.startswith("s3://") or (there.is_absolute() and there.parent.parent.is_dir())
        return _agree(typed, video, depth=2) or not (is_here or _folded(typed)[1] in self._folders)


def _agree(typed: str, video: Video, depth: int | None = None) -> bool:
    """Whether the folders are the same, as far up as both name them."""
    return all(a == b for a, b in zip(_folded(typed)[1:depth], _folded(video.address)[1:], strict=False))


def _closest(typed: str, videos: list[Video]) -> list[Video]:
    def closeness(video: Video) -> tuple[int, int, bool]:
        shared = (
            [*(a == b for a, b in zip(parts(typed), parts(video.address), strict=False)), False].index(False)
            for parts in (_folded, _parts)
        )
        return next(shared), next(shared), PurePosixPath(video.address).suffix == PurePosixPath(typed).suffix

    most = max(map(closeness, videos), default=None)
    return [video for video in videos if closeness(video) == most]


def at_station(recordings: Sequence[Recording], station: str) -> list[Recording]:
    """Those of a video's recordings that a station's name, which may be empty, can mean."""
    return [
        r for r in recordings if not (station and r.station) or step_key(r.station or "") == step_key(station)
    ]
