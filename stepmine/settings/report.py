"""What the report shows and keeps."""

from pydantic import Field

from stepmine_eventlog.section import Section


class ReportSettings(Section):
    """What the report shows and keeps."""

    title: str = "Morning report"
    notice: str = ""
    """A sentence for the top of the page, such as that the videos are drawn."""
    clips: bool = True
    """Whether the report holds clips. Without them it holds no picture from any video."""
    clip_seconds: float = Field(8, ge=1, le=30)
    max_clips: int = Field(200, ge=1)
    """The most clips in one report. Every flagged case gets one before any gets a second."""
    keep_days: int | None = Field(30, ge=1)
    """Clips, intermediate frames and people's names are removed after this many days; null keeps them."""
    unit_columns: tuple[str, ...] = ()
    """Further columns that name the unit, and so last. Serial numbers, orders, lots and products are known.
    Any other column may name a person, so it is removed with the clips."""
