import pytest

from stepmine.settings import Settings, load_settings
from stepmine_eventlog.errors import InputError


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("train: {sead: 1}", 'train.sead is not a setting. Did you mean "seed"'),
        ("colour: red", 'colour is not a setting. Use one of "read"'),
        ("train: {seed: many}", "train.seed is 'many': Input should be a valid integer"),
        (
            "camera: {blank: {door: {left: 0.5, top: 0, right: 0.2, bottom: 1}}}",
            "left must be less than right",
        ),
        ("camera: {blank: {door: {left: 0}}}", "camera.blank.door.top is missing"),
        ("airflow: {hour: [6, 24]}", r"airflow.hour is \[6, 24\]: give an hour from 0 to 23, or a list"),
        ("airflow: {hour: []}", "give an hour from 0 to 23"),
        ("check: {review_minutes: -1}", "check.review_minutes is -1"),
        ("stations: {a: {videos: v, check: {review_minutes: 5}}}", "all stations share one queue"),
        ("- train", "`key: value` lines"),
        ("train: {seed: 1}\ntrain: {seed: 2}", "given twice"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, complaint):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"params\.yaml.*{complaint}"):
        load_settings(tmp_path / "params.yaml")


@pytest.mark.parametrize("text", ["", "# nothing\n", "\ufeffcamera:\r\n  # blank: {}\r\n"])
def test_a_file_that_sets_nothing_gives_the_defaults(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text, encoding="utf-8")
    assert load_settings(tmp_path / "params.yaml") == Settings()


def test_the_pods_of_a_plant_must_see_each_stations_videos_and_no_others(tmp_path):
    params = tmp_path / "params.yaml"
    pods = "airflow: {run_on: kubernetes, storage: 's3://b/nights', kubernetes: {image: i}}\n"
    params.write_text(pods + "stations: {a: {videos: 's3://b/a'}}")
    assert list(load_settings(params).stations) == ["a"]
    params.write_text(pods + "stations: {a: {videos: 's3://b/a'}, b: {videos: cameras/b}}")
    with pytest.raises(InputError, match=r'"cameras/b". Set stations.b.videos'):
        load_settings(params)
