"""The reason for a verdict as sentences, for display only."""

from stepmine.findings.problem_words import problem_words
from stepmine.verdicts.decision import Decision
from stepmine_conformance.results import DoubtCause, in_words

_BEFORE_A_DOUBT: dict[DoubtCause, str] = {
    "low_confidence": "The recogniser is much less sure than usual.",
    "faint_skips": "With this model, a fault often looks no worse.",
}
_AFTER_A_DOUBT: dict[DoubtCause, str] = {
    "few_videos": "The model was trained on too few cases to back an alarm.",
    "dismissed_before": "Reviewers dismissed footage like this before.",
    "lossy_seam": "The recorder lost a few seconds there.",
}


def verdict_words(decision: Decision) -> str:
    """The `reason` of a case."""
    match decision.verdict:
        case "deviates":
            return in_words(decision.deviations)
        case "unsure" if decision.is_revised:
            return f"Still doubtful: {in_words(decision.deviations)}"
        case "unsure":
            words = in_words(decision.deviations)
            before, after = (
                [sentence for cause, sentence in sentences.items() if cause in decision.doubt_causes]
                for sentences in (_BEFORE_A_DOUBT, _AFTER_A_DOUBT)
            )
            return " ".join([*before, f"Perhaps {words[0].lower()}{words[1:]}", *after])
        case "unchecked":
            return problem_words(decision.blind_spots)
    if decision.is_revised:
        return "The review left no deviation."
    return (
        "The recogniser probably slipped." if decision.recogniser_slipped else "The steps fit the reference."
    )
