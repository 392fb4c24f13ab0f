"""The two tasks of each batch of videos: preprocessing, and recognition."""

import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.nightly.models.registry import fetched_model
from stepmine.nightly.planning.cameras import stamp_now
from stepmine.nightly.records import FinishedBatch
from stepmine.nightly.store import FINISHED, Night
from stepmine.recognition.preprocess import preprocess
from stepmine.recognition.recognize import recognize
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_ml.model import Model
from stepmine_ml.settings import Device

log = logging.getLogger(__name__)


def preprocess_batch(night: Night, number: int) -> None:
    """Do the CPU half for the batch's videos that are still as they were planned."""
    if _is_finished(night, number):
        return
    plan = night.plan
    videos = [v.video for v in plan.batches[number] if stamp_now(v) == v.stamp]
    with fetched_model(night.store, plan.model) as model:
        preprocess(
            videos,
            Model.open(model),
            _frames(night, number),
            plan.settings.camera,
            night.store.work,
            night.settings.forgotten.videos,
        )


def recognize_batch(night: Night, number: int, need_gpu: bool = False) -> None:
    """Recognise what `preprocess_batch` prepared, and then remove its frames."""
    if _is_finished(night, number):
        return
    plan, frames, device = night.plan, _frames(night, number), _device(need_gpu)
    with fetched_model(night.store, plan.model) as model, TemporaryDirectory(prefix="stepmine-") as folder:
        attempt = partial(
            recognize, [frames], Model.open(model), night.store.work, plan.settings.camera, device
        )
        try:
            recognised = attempt()
        except InputError as error:
            log.warning("The batch is prepared anew, as its list of frames is damaged or missing: %s", error)
            frames.delete_folder()
            preprocess_batch(night, number)
            recognised = attempt()
        run = recognised.write(Path(folder), night.settings.forgotten.videos)
        (night.batch(number) / FINISHED).delete()
        night.batch(number).upload(run.folder)
    read = {recording.video.name for recording in run.manifest.recordings}
    changed = [
        v.name for v in plan.batches[number] if v.case_id not in read or stamp_now(v) not in (v.stamp, None)
    ]
    may_pass = any(problem.may_pass for r in run.manifest.recordings for problem in r.problems)
    FinishedBatch(changed=changed, may_pass=may_pass or bool(changed)).write(night.batch(number) / FINISHED)
    frames.delete_folder()


def _is_finished(night: Night, number: int) -> bool:
    result = night.finished(number)
    if finished := result is not None and not result.may_pass:
        log.info("This batch is finished already, with the same videos, model and settings.")
    return finished


def _frames(night: Night, number: int) -> Location:
    return night.store.work / "prepared" / f"{night.name}-{night.batch(number).name}"


def _device(need_gpu: bool) -> Device:
    import torch

    from stepmine_ml.runtime.device import cuda_fault

    if not (fault := cuda_fault()):
        log.info("Recognising on %s.", torch.cuda.get_device_name())
        return "cuda"
    if need_gpu:
        raise StepmineError(
            f"This task was given a GPU, but {fault} Or set airflow.kubernetes.gpu_pods.without_gpu to cpu."
        )
    log.warning("No GPU was found, so recognition runs on the CPU.")
    return "cpu"
