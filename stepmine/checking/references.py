"""A station's reference, and those of its variants, each with its revisions."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stepmine_conformance.net import Net, Transition
from stepmine_conformance.reference.read import read_revisions, respell
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import Renames, caseless_key, tidy

_ENDINGS = (".yaml", ".yml", ".pnml", ".bpmn")


@dataclass(frozen=True)
class References:
    """Each has its revisions, the latest first. All spell each step alike."""

    usual: Sequence[Net]
    variants: Mapping[str, Sequence[Net]]

    @classmethod
    def read(cls, reference: Path, variants: Path | None, renames: Renames = Renames()) -> "References":
        """Each file in `variants` is named after its variant, unless another names it as `model`."""
        spelled: list[str] = []

        def spelled_alike(revisions: list[Net]) -> Iterator[Net]:
            for net in revisions:
                yield (net := respell(net, tuple(spelled)))
                spelled.extend(net.steps)

        usual = tuple(spelled_alike(read_revisions(reference, renames)))
        if variants and not variants.is_dir():
            raise InputError(
                f"{variants}: there is no such folder. Put a reference for each variant into one."
            )
        read = {path: read_revisions(path, renames) for path in variant_files(variants)}
        models = {model.resolve() for nets in read.values() for net in nets for model in net.files[1:]}
        named: dict[str, Sequence[Net]] = {}
        for path, nets in read.items():
            if path.resolve() in models:
                continue
            if any(caseless_key(name) == caseless_key(path.stem) for name in named):
                raise InputError(f'{path}: there are two references for the variant "{path.stem}". Keep one.')
            named[tidy(path.stem)] = tuple(spelled_alike(nets))
        return cls(usual, named)

    @property
    def nets(self) -> list[Net]:
        return [net for revisions in (self.usual, *self.variants.values()) for net in revisions]

    def revisions(self, variant: str | None) -> Sequence[Net]:
        """Those that a case of this variant may be judged by. None if it may follow any reference."""
        if variant:
            return self.variants[variant]
        return self.usual if set(self.nets) == set(self.usual) else ()

    def of(self, variant: str | None, revision: str | None) -> Net:
        """The reference that a case is judged by."""
        return next((net for net in self.revisions(variant) if net.revision == revision), self.any)

    def variant(self, typed: str) -> str | None:
        """The variant that a unit's cell names, if it has a reference."""
        return self._by_key.get(caseless_key(typed))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {caseless_key(name): name for name in self.variants}

    @cached_property
    def any(self) -> Net:
        """Allows whatever one of them allows."""
        return allowing_any(self.nets)

    @property
    def files(self) -> list[Path]:
        """Every file that they were read from."""
        return [
            path
            for revisions in (self.usual, *self.variants.values())
            for path in dict.fromkeys(path for net in revisions for path in net.files)
        ]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(b"".join(path.read_bytes() for path in self.files)).hexdigest()


def variant_files(folder: Path | None) -> list[Path]:
    return [
        path for path in (sorted(folder.glob("[!.]*")) if folder else ()) if path.suffix.lower() in _ENDINGS
    ]


def allowing_any(references: Sequence[Net]) -> Net:
    """One net that allows whatever one of these allows. It has the first one's name."""
    nets = list(dict.fromkeys(references))
    if len(nets) == 1:
        return nets[0]
    transitions = []
    for number, net in enumerate(nets):

        def own(places: tuple[str, ...], prefix: str = f"{number}:") -> tuple[str, ...]:
            return tuple(prefix + place for place in places)

        transitions += [
            Transition(f"into {number}", None, ("start",), own(net.initial)),
            *(
                replace(t, id=f"{number}:{t.id}", inputs=own(t.inputs), outputs=own(t.outputs))
                for t in net.transitions
            ),
            Transition(f"out of {number}", None, own(net.final), ("end",)),
        ]
    return Net(
        nets[0].name,
        tuple(transitions),
        ("start",),
        ("end",),
        allow_anywhere=tuple(dict.fromkeys(step for net in nets for step in net.allow_anywhere)),
        not_filmed=tuple(dict.fromkeys(step for net in nets for step in net.not_filmed)),
        values=tuple(pair for net in reversed(nets) for pair in net.values),
        critical=tuple(dict.fromkeys(step for net in nets for step in net.critical)),
    )
