"""Renames a step, or merges it into another, and undoes that.

The setting `check.renamed_steps` makes models, reviews and stored nights follow, as none of them is ever
rewritten. It is written first, so that every verdict is right even if the files are not reached.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from stepmine.checking.references import variant_files
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.registry import current_model, fetched_model
from stepmine.serve.labelling.backup import LabelBackup
from stepmine.serve.labelling.keys import StepKeys, remember_keys, step_names
from stepmine.serve.labelling.reading import LABELS, LabelFile, LabelRow, read_label_file
from stepmine.serve.params import change_settings, own_keys
from stepmine.serve.reference.files import is_yaml, own_reference
from stepmine.serve.rewriting import rewrite
from stepmine.serve.steps.journal import Journal, LabelPlace, Renaming, touched_s
from stepmine.serve.work import work_of
from stepmine_conformance.reference.read import read_revisions
from stepmine_conformance.reference.texts import with_step_renamed
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.documents import read_yaml_text
from stepmine_eventlog.names import listed, near_name, step_key, tidy
from stepmine_eventlog.table import IGNORE
from stepmine_ml.model import Model


def rename_step(station: Deployment, old: str, new: str) -> Renaming:
    """If another step has the new name, the two become one."""
    with _locked(station) as project:
        file, renames, new = read_label_file(project), project.settings.check.renames, tidy(new)
        learnt, references = _learnt_steps(project), _references(project)
        named = (step for path in references for net in read_revisions(path, renames) for step in net.steps)
        known = {step_key(step): step for step in (*map(renames, learnt), *named, *step_names(project, file))}
        if step_key(old) not in known:
            near = known.get(step_key(renames(old))) or near_name(old, known.values())
            remedy = f'Did you mean "{near}"?' if near else f"The steps are {listed(known.values())}."
            raise InputError(f'{project.folder}: there is no step "{old}". {remedy}')
        old = known[step_key(old)]
        if step_key(new) in ("", IGNORE) or new == old:
            raise InputError(f'"{old}" cannot be renamed to "{new}". Give it another name.')
        if step_key(renames(new)) not in map(step_key, (old, new)) and step_key(new) in map(step_key, learnt):
            raise InputError(
                f'The model still calls "{renames(new)}" by the name "{new}". Choose another one.'
            )
        is_in_use = step_key(new) in map(step_key, (*map(renames, learnt), *file.steps()))
        is_merge = is_in_use and step_key(new) != step_key(old)
        new = known[step_key(new)] if is_merge else new
        texts = {path: read_yaml_text(path) for path in references if is_yaml(path)}
        changed = {path: (text, with_step_renamed(text, old, new)) for path, text in texts.items()}
        places = [place for place, row in _rows(file) if step_key(row.span.activity) == step_key(old)]
        journal = Journal.read(project)
        labelled_s, before = journal.labelled_s(project), project.settings.check.renamed_steps
        remember_keys(project, file)
        after = {path: texts[1] for path, texts in changed.items()}
        _apply(project, _with_renamed(before, old, new), file, (old, new), places, after)
        renaming = Renaming(
            old=old,
            new=new,
            is_merge=is_merge,
            labels=places,
            references={
                os.path.relpath(p, project.folder): two for p, two in changed.items() if two[0] != two[1]
            },
            renamed_before=before,
            labels_changed_s=(labelled_s, touched_s(project)),
        )
        Journal(renamings=[*journal.renamings, renaming]).write(project)
        return renaming


def undo_renaming(station: Deployment) -> Renaming:
    """Undo the latest one. What was labelled or written since then stays."""
    with _locked(station) as project:
        if not (renamings := Journal.read(project).renamings):
            raise InputError(f"{project.folder}: no step was renamed here, so there is nothing to undo.")
        last, file = renamings[-1], read_label_file(project)
        texts = {path: read_yaml_text(path) for path in _references(project) if is_yaml(path)}
        for path, text in texts.items():
            before, after = last.references.get(os.path.relpath(path, project.folder), (text, text))
            if last.is_merge and text != after:
                raise InputError(
                    f'{path}: it was edited after the merge, so it is not known where "{last.old}" belongs. '
                    "Put its text back as it was then, and undo again."
                )
            texts[path] = before if text == after else with_step_renamed(text, last.new, last.old)
        places = [place for place, row in _rows(file) if step_key(row.span.activity) == step_key(last.new)]
        if last.is_merge:
            renamed, places = last.renamed_before, [place for place in places if place in set(last.labels)]
        else:  # nights and reviews may have the new name by now
            renamed = _with_renamed(project.settings.check.renamed_steps, last.new, last.old)
        _apply(project, renamed, file, (last.new, last.old), places, texts)
        Journal(renamings=renamings[:-1]).write(project)
        return last


def _with_renamed(renamed: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """
    >>> _with_renamed({"Fti": "Fit"}, "Fit", "Mount"), _with_renamed({"Fti": "Fit"}, "Fit", "Fti")
    ({'Fti': 'Mount', 'Fit': 'Mount'}, {'Fit': 'Fti'})
    """
    others = {a: b for a, b in renamed.items() if step_key(a) not in (step_key(old), step_key(new))}
    return {a: new if step_key(b) == step_key(old) else b for a, b in others.items()} | {old: new}


def _apply(
    project: Deployment,
    renamed: Mapping[str, str],
    file: LabelFile,
    names: tuple[str, str],
    places: list[LabelPlace],
    references: Mapping[Path, str],
) -> None:
    """Give the labels at these `places` the second of the `names`, and write the setting and references."""
    (old, new), wanted = names, set(places)
    rows = {
        place: row
        for place, row in _rows(file)
        if place in wanted and step_key(row.span.activity) == step_key(old)
    }
    content = _with_name(file, [row for place, row in _rows(file) if place in rows], new, project)
    change_settings(project, {own_keys(project, "check", "renamed_steps"): dict(renamed)})
    for path, text in references.items():
        if text != read_yaml_text(path):
            rewrite(path, text.encode())
    if rows:
        rewrite(project.folder / LABELS, content)
    for recording in file.recordings:
        own = {row.span.key: new for place, row in rows.items() if place[0] == recording.name}
        if own and (backup := LabelBackup.read(project, recording)).spans:
            backup.with_names(own).write(project, recording)
    keys = StepKeys.read(project).steps
    if step_key(new) not in map(step_key, keys) and len(rows) == sum(
        step_key(s) == step_key(old) for s in file.steps()
    ):
        StepKeys(steps=[new if step_key(step) == step_key(old) else step for step in keys]).write(project)


def _with_name(file: LabelFile, rows: list[LabelRow], name: str, project: Deployment) -> bytes:
    table = file.table
    column, width = table.column("activity") or 0, len(table.header)
    lines = {row.number: table.line(table.cells(row.number) | {column: name}, width) for row in rows}
    try:
        return table.content(table.header, lines, "", None)
    except UnicodeEncodeError:
        raise InputError(
            f'{project.folder / LABELS}: its encoding cannot hold "{name}". '
            'Save it as "CSV UTF-8", and set read.encoding to utf-8.'
        ) from None


def _rows(file: LabelFile) -> Iterator[tuple[LabelPlace, LabelRow]]:
    for name, rows in (*file.rows.items(), *file.strays.items()):
        yield from (((name, row.span.start_s, row.span.end_s), row) for row in rows)


def _references(project: Deployment) -> list[Path]:
    return [*filter(None, [own_reference(project)]), *variant_files(project.variants())]


def _learnt_steps(project: Deployment) -> list[str]:
    """As the project's model and the nights' current one call them."""
    steps: list[str] = []
    with suppress(InputError):  # there is none yet
        steps += Model.open(project.model).card.steps
    if version := current_model(project.store):
        with suppress(InputError), fetched_model(project.store, version) as folder:
            steps += Model.open(folder).card.steps
    return steps


@contextmanager
def _locked(station: Deployment) -> Iterator[Deployment]:
    """The station whose labels and reference this one uses, with its settings read under the lock."""
    work = work_of(station.original)
    with FileLock(work / "labels.lock"), FileLock(work / "reference.lock"):
        yield Deployment.open(station.original.folder)
