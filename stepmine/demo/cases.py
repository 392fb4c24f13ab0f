"""Who does what in each video of the demo."""

from dataclasses import dataclass

ENTER, OPEN, LEAVE = "Enter the scene", "Open cupboard", "Leave the scene"


@dataclass(frozen=True)
class Script:
    """One video to draw."""

    name: str
    worker: int
    steps: tuple[str, ...]


def visit(*errands: str) -> tuple[str, ...]:
    """The steps of someone who comes in, runs these errands and leaves.

    >>> visit(OPEN, "cup")
    ('Enter the scene', 'Open cupboard', 'Take the cup', 'Put the cup', 'Leave the scene')
    """
    steps = [ENTER]
    for errand in errands:
        steps += [OPEN] if errand == OPEN else [f"Take the {errand}", f"Put the {errand}"]
    return (*steps, LEAVE)


_BOARD, _BOARD_AND_RAG, _PLATE_AND_CUP = "cutting board", "cutting board and the rag", "plate and the cup"
_KNIFE_FIRST, _SPOON_FIRST = "fork, knife, and spoon", "fork, spoon, and knife"

_ROUTES = (
    visit(_BOARD, "rag", "plate", "spoon", OPEN, "cup"),
    visit(_BOARD_AND_RAG, _PLATE_AND_CUP, _KNIFE_FIRST),
    visit(_BOARD, "rag", "plate", "spoon", "cup"),
    visit(_BOARD_AND_RAG, _PLATE_AND_CUP, _SPOON_FIRST),
)

# A model that has only ever seen the right order learns to expect it, and overlooks deviations.
_OTHER_ORDERS = (
    visit("plate", OPEN, "cup", _BOARD, "spoon"),
    visit(_KNIFE_FIRST, _BOARD_AND_RAG, OPEN, _PLATE_AND_CUP),
    visit(OPEN, "spoon", "rag", OPEN, "cup", "plate"),
    visit(_PLATE_AND_CUP, _SPOON_FIRST, _BOARD_AND_RAG),
    visit("cup", "spoon", _BOARD, "plate", "rag"),
    visit("rag", _KNIFE_FIRST, "plate"),
    visit(_SPOON_FIRST, OPEN, OPEN, _PLATE_AND_CUP, _BOARD),
)

TRAINING = tuple(
    Script(f"training-{number + 1:02}", number % 7, steps)
    for number, steps in enumerate(_ROUTES * 5 + _OTHER_ORDERS)
)

TO_CHECK = (
    Script("table-01", 0, _ROUTES[0]),
    Script("table-02", 1, _ROUTES[1]),
    Script("table-03", 2, visit(_BOARD, "plate", "spoon", "cup")),  # forgets the rag
    Script("table-04", 3, _ROUTES[3]),
    Script("table-05", 4, _ROUTES[2]),
    Script("table-06", 5, visit(_BOARD, "rag", "spoon", "plate", "cup")),  # the spoon before the plate
    Script("table-07", 6, _ROUTES[1]),
    Script("table-08", 7, _ROUTES[0]),  # a worker who is in no training video
    Script("table-09", 1, visit(_BOARD, "rag", "plate", "spoon", OPEN, OPEN, "cup")),  # opens it twice
    Script("table-10", 4, _ROUTES[3]),
)
