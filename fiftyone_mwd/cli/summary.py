"""The summary of a sort, which accounts for every file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fiftyone_mwd.errors import plural

if TYPE_CHECKING:
    from fiftyone_mwd.survey.scoring.sorting import SortResult

_PROBLEMS_NAMED = 30


def sort_summary(result: "SortResult") -> Iterator[str]:
    ingested, scored = result.ingested, result.scored
    other = ", ".join(f"{count:,} {suffix}" for suffix, count in ingested.other.most_common())
    counts = [
        (scored.done, "done"),
        (scored.scanned, "scanned"),
        (scored.partial, "partial"),
        (scored.failed, "failed"),
        (scored.offline, "gone before they were scored"),
        (len(ingested.inaccessible), "out of reach"),
        (ingested.copies, "copies of other files, scored once"),
        (ingested.skipped, "skipped (hidden files and camera companions)"),
        (ingested.other.total(), f"not videos or stills that we read: {other}"),
    ]
    if scored.read:
        yield f"Survey {result.name}: {plural(sum(count for count, _ in counts), 'file')} in {ingested.folder}"
    else:
        found = plural(len(ingested.samples), "file")
        yield f"No video or still in {ingested.folder} could be read ({found} tried)"
    yield from (f"{count:>8,} {what}" for count, what in counts if count)

    problems = [(path, reason) for path, reason in ingested.inaccessible.items()]
    problems += [(problem.path, f"{problem.status}, {problem.reason}") for problem in scored.problems]
    for path, reason in problems[:_PROBLEMS_NAMED]:
        shown = path.relative_to(ingested.folder) if path.is_relative_to(ingested.folder) else path
        yield f"  {str(shown)!r}: {reason}" if not str(shown).isprintable() else f"  {shown}: {reason}"
    if len(problems) > _PROBLEMS_NAMED:
        yield f"  and {len(problems) - _PROBLEMS_NAMED:,} more; --csv lists them all"
    if not scored.read:
        return

    if ingested.relinked:
        yield f"Relinked {plural(ingested.relinked, 'file')} that had moved."
    if scored.frames_scored:
        yield (
            f"Scored {plural(scored.frames_scored, 'picture')} in {scored.scoring_seconds:,.0f} s "
            f"({scored.frames_scored / scored.scoring_seconds:,.1f} a second)."
        )
    else:
        yield "Nothing was left to score."
    yield f"{scored.findings} A low score is no proof of absence."
    yield from result.notes
