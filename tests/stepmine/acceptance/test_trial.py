import json

import pytest

import stepmine as api
from stepmine.acceptance.truth import read_truth
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from tests.simulated import film, write_simulated_run

TRACES = {"good 1": "abcdef", "good 2": "abcdef", "sloppy": "abcxdef", "skip": "abdef", "subtle": "abcdef"}
TRUTH = """video,verdict,kind,step
good 1.mp4,conforms,,
good 2,conforms,,
sloppy,conforms,,
skip,deviates,missing,c
subtle,deviates,too_short,c
dark,deviates,,
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    videos = {name: film(trace, seed, noise=0) for seed, (name, trace) in enumerate(TRACES.items())}
    videos |= {"dark": None, "<b>shift": film("abcdef" + "abdef", 9, noise=0)}
    write_simulated_run(folder / "run", videos, [film("abcdef", seed) for seed in range(100, 125)])
    (folder / "r.yaml").write_text("{name: Letters, steps: [a, b, c, d, e, f], critical: [c, e]}")
    (folder / "truth.csv").write_text(TRUTH)
    return folder


def test_the_command_counts_misses_and_false_alarms_and_writes_a_sheet(folder, stepmine):
    done = stepmine(
        "trial", "run", "--reference", "r.yaml", "--truth", "truth.csv", "--out", "out", cwd=folder
    )
    assert done.stdout.splitlines()[:2] == [
        "Misses: 2 of 3 faulty cycles (9.4% to 100%)",
        "False alarms: 1 of 3 good cycles (0.8% to 91%)",
    ]
    result = json.loads((folder / "out/trial.json").read_bytes())
    outcomes = ["passed", "passed", "false_alarm", "caught", "missed", "missed"]
    assert [cycle["result"] for cycle in result["cycles"]] == outcomes
    assert (result["called_conforming"]["count"], result["not_in_truth"]) == (1, ["<b>shift"])
    assert (result["model"], len(result["reference_sha256"])) == ("simulated", 64)
    steps = {
        s["step"]: (s["misses"]["of"], s["misses"]["count"], s["named"], s["false_alarms"])
        for s in result["steps"]
    }
    assert (steps["c"], steps["x"], steps["e"], steps[None]) == (
        (2, 1, 1, 0),
        (0, 0, 0, 1),
        (0,) * 4,
        (1, 1, 0, 0),
    )
    sheet = (folder / "out/trial.html").read_text(encoding="utf-8")
    assert "Signature" in sheet and "e <b>(critical)</b>" in sheet and "<b>shift" not in sheet


def trial_of(folder, tmp_path, *rows, **options):
    (truth := tmp_path / "truth.csv").write_text("\n".join(["video,verdict", *rows]))
    return api.trial(folder / "run", folder / "r.yaml", truth=truth, **options)


def test_the_cycles_of_one_recording_go_by_their_cases_names(folder, tmp_path):
    trial = trial_of(folder, tmp_path, "<b>shift#1,ok", "<b>shift#2,NOK", "skip,fault", split=True)
    assert trial.cycles["result"].tolist() == ["passed", "caught", "caught"]
    (tmp_path / "trial.json").write_text("mine")
    with pytest.raises(InputError, match="stepmine did not write it"):
        trial.write(tmp_path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ["skpi,deviates"],
            'row 2: the run has no video or case "skpi". Did you mean "skip#1"|Correct the name',
        ),
        (["<b>shift,deviates"], "row 2: .* fits 2 cases"),
        (["skip,deviates", "skip.mp4,conforms"], "row 3: .* an earlier row says that it deviates"),
    ],
)
def test_a_row_must_mean_one_cycle(folder, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        trial_of(folder, tmp_path, *rows, split=True)


def rows_of(tmp_path, text):
    (path := tmp_path / "truth.csv").write_text(text, encoding="utf-8")
    return [(r.video, r.verdict, r.kind, r.step) for r in read_truth(path, ["Put the cup"], ReadSettings())]


def test_a_table_as_people_type_it(tmp_path):
    typed = "\ufeffTrial of May\n\nFile name;Notes;Verdict;Kind;Activity\n"
    typed += "1;x; OK ;-;n/a\n2;;Deviates;Out of order;put the  cup\n"
    assert rows_of(tmp_path, typed + "3;;fail;extra;Phone call\n") == [
        ("1", "conforms", None, None),
        ("2", "deviates", "out_of_order", "Put the cup"),
        ("3", "deviates", "extra", "Phone call"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("", "lists no cycle"),
        ("1,,,", "row 2: an empty cell is no verdict"),
        ("1,unsure,,", '"unsure" is no verdict. Write one of "conforms", "deviates"'),
        (",deviates,,", "names no video"),
        ("1,deviates,mising,", 'Did you mean "missing"'),
        ("1,deviates,missing,Put teh cup", 'Did you mean "Put the cup"'),
        ("1,conforms,missing,", "conforms has no kind or step"),
    ],
)
def test_a_row_that_cannot_be_meant_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path, f"video,verdict,kind,step\n{row}\n")
