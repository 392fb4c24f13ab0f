"""A station's reference, and those of its variants."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stepmine_conformance.net import Net, Transition
from stepmine_conformance.reference.read import read_reference, respell
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import caseless_key, tidy

_ENDINGS = (".yaml", ".yml", ".pnml", ".bpmn")


@dataclass(frozen=True)
class References:
    """All spell each step alike."""

    usual: Net
    variants: Mapping[str, Net]

    @classmethod
    def read(cls, reference: Path, variants: Path | None) -> "References":
        """Each file in `variants` is named after its variant, unless another names it as `model`."""
        usual = read_reference(reference)
        if variants and not variants.is_dir():
            raise InputError(
                f"{variants}: there is no such folder. Put a reference for each variant into one."
            )
        files = sorted(variants.glob("[!.]*")) if variants else []
        read = {path: read_reference(path) for path in files if path.suffix.lower() in _ENDINGS}
        models = {model.resolve() for net in read.values() for model in net.files[1:]}
        nets: dict[str, Net] = {}
        spelled = usual.steps
        for path, net in read.items():
            if path.resolve() in models:
                continue
            if any(caseless_key(name) == caseless_key(path.stem) for name in nets):
                raise InputError(f'{path}: there are two references for the variant "{path.stem}". Keep one.')
            nets[tidy(path.stem)] = net = respell(net, spelled)
            spelled += net.steps
        return cls(usual, nets)

    def variant(self, typed: str) -> str | None:
        """The variant that a unit's cell names, if it has a reference."""
        return self._by_key.get(caseless_key(typed))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {caseless_key(name): name for name in self.variants}

    @cached_property
    def any(self) -> Net:
        """Allows whatever one of them allows."""
        nets = list(dict.fromkeys([self.usual, *self.variants.values()]))
        if len(nets) == 1:
            return self.usual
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
            self.usual.name,
            tuple(transitions),
            ("start",),
            ("end",),
            allow_anywhere=tuple(dict.fromkeys(step for net in nets for step in net.allow_anywhere)),
            not_filmed=tuple(dict.fromkeys(step for net in nets for step in net.not_filmed)),
            critical=tuple(dict.fromkeys(step for net in nets for step in net.critical)),
        )

    @property
    def files(self) -> list[Path]:
        """Every file that they were read from."""
        return [path for net in (self.usual, *self.variants.values()) for path in net.files]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(b"".join(path.read_bytes() for path in self.files)).hexdigest()
