"""`stepmine forget`: what it would erase, the erasing, and the receipt."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from stepmine.forgetting.changes import Kind, changes
from stepmine.forgetting.holdings import Holdings
from stepmine.forgetting.request import Request
from stepmine.report.wording import counted
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine.warehouse.publish import publish_tables
from stepmine_eventlog.names import listed
from stepmine_ml.model import WEIGHTS

_KINDS: dict[Kind, tuple[str, str]] = {
    "clip": ("clip", ""),
    "still": ("still", ""),
    "preview": ("preview", ""),
    "frames": ("file", "of prepared frames, also other videos', which are made again when needed"),
    "run": ("file", "of runs: thumbnails and names from the model's training"),
    "report": ("file", "of reports: names, columns and links to clips"),
    "inputs": ("folder", "of a night's inputs: names in its copies of the units and the corrections"),
    "tables": ("night", "whose tables are built again"),
}
"""What each kind of change counts, and what is said after the count."""
_NEVER_TOUCHED = (
    "Your own videos, labels, corrections and exports of units",
    "Models, with what they learnt and the persons of their labels",
    "The names of files and cases, and the reviews, which name who gave them",
    "DVC's cache and remotes, which keep earlier reports and runs until `dvc gc --workspace --cloud`",
    "Backups, a bucket's earlier versions, downloads, and other places that were not given with --also",
)
_MOST_LISTED = 10


@dataclass
class Tally:
    """The changes that were made or would be, and the files that are too damaged for theirs."""

    places: dict[Kind, list[Location]] = field(default_factory=lambda: defaultdict(list))
    damaged: set[Location] = field(default_factory=set)

    def lines(self, every_file: bool) -> Iterator[str]:
        if not self.places:
            yield "  Nothing that is stored holds any of it."
        for kind, (thing, words) in _KINDS.items():
            if places := self.places.get(kind):
                yield f"  {counted(len(places), thing)} {words}".rstrip()
                yield from (f"    {place}" for place in places if every_file)


@dataclass(frozen=True)
class Forgetting:
    holdings: Holdings
    request: Request

    def preview(self, every_file: bool) -> Iterator[str]:
        """Changes nothing."""
        tally = self._tally(make=False)
        yield from self._asked("To forget:", every_file)
        yield "This would erase:"
        yield from tally.lines(every_file)
        yield from self._left(tally, "It would not touch:")

    def erase(self) -> Tally:
        """It is recorded first, so that nothing comes back meanwhile, and a second run finishes the work."""
        project, forgotten = self.holdings.project, self.request.forgotten
        stores = [project.store, *self.holdings.stores]  # a night's tasks never read the project's folder
        tops = dict.fromkeys([locate(project.folder), *(store.top for store in stores)])
        for file in (top / FORGOTTEN for top in tops):
            write_record(forgotten | (read_record(Forgotten, file) or Forgotten()), file, indent=2)
        tally = self._tally(make=True)
        for store in self.holdings.stores:
            publish_tables(store.top, self._settings)
        return tally

    def receipt(self, tally: Tally, every_file: bool) -> Iterator[str]:
        yield from self._asked(
            f"Receipt of {datetime.now(self._zone):%Y-%m-%d %H:%M %Z}. Forgotten:", every_file
        )
        yield "Erased:"
        yield from tally.lines(every_file)
        yield "Every case keeps its verdict and still counts. The history holds figures alone."
        yield f"{self.holdings.project.folder / FORGOTTEN} keeps this from coming back. Commit it."
        yield from self._left(tally, "Not touched:")

    @property
    def _settings(self) -> Settings:
        """With this request alone, so that the tally says nothing of earlier ones."""
        settings = self.holdings.project.settings
        return Settings.model_validate(dict(settings)).with_forgotten(self.request.forgotten)

    @property
    def _zone(self) -> ZoneInfo:
        return ZoneInfo(self._settings.read.time_zone)

    def _tally(self, make: bool) -> Tally:
        tally = Tally()
        for change in changes(self.holdings, self._settings):
            if change.make is None:
                tally.damaged.add(change.place)
                continue
            if make:
                change.make()
            tally.places[change.kind].append(change.place)
        tally.damaged |= self.holdings.unreadable
        return tally

    def _asked(self, heading: str, every_file: bool) -> Iterator[str]:
        request = self.request
        yield heading
        if period := request.period:
            start, end = (
                f"{time.astimezone(self._zone):%Y-%m-%d %H:%M}" for time in (period.start, period.end)
            )
            yield f"  From {start} to {end} ({self._zone}), at {period.station or 'all stations'}"
        if request.videos:
            yield f"  The pictures and names of {counted(len(request.videos), 'video')}, each whole"
            shown = request.videos[: None if every_file else _MOST_LISTED]
            yield from (f"    {video.address}" for video in shown)
            yield from [f"    and {rest:,} more"] if (rest := len(request.videos) - len(shown)) else []
        yield from (f'  The column "{column}"' for column in sorted(request.forgotten.columns))
        yield f"Searched: {', '.join(map(str, self.holdings.places))}"

    def _left(self, tally: Tally, heading: str) -> Iterator[str]:
        yield heading
        yield from (f"  {words}" for words in _NEVER_TOUCHED)
        for folder in (folder for folder in self.holdings.folders if WEIGHTS in folder.files):
            trained = {video.sha256 for video in self.holdings.training_videos(folder)}
            if count := len(trained & self.request.forgotten.videos):
                yield (
                    f"  The model {folder.place}, which learnt from {count:,} of these videos and keeps "
                    "their thumbnails and persons. Remove them from its training videos, and train again"
                )
        if undated := self.request.undated:
            names = listed(video.name for video in undated)
            yield f"  Videos without a clock time, which no period reaches. Name any that is meant: {names}"
        for file in sorted(map(str, tally.damaged)):
            yield f"  {file}, which cannot be read and may hold some of it. Delete it"
