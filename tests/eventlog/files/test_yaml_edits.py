import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stepmine.project.params import params_text
from stepmine.settings import Settings
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.yaml_edits import with_value

TEXTS = [
    "",
    "{}",
    "a:  # 1\n",
    "# 1\na: {b: 1}  # 2\nc: 2",
    "a:\n    b:  # 1\n      c: '#'\n    # 2\n    d: [1]\n# 3\n",
]


@given(
    st.sampled_from(TEXTS),
    st.lists(st.sampled_from(["b", "No", "x: y"]), min_size=1, max_size=2),
    st.sampled_from(["No", 3, {"left": 0.5}, {}]),
)
def test_a_value_is_set_and_removed_and_every_comment_stays(text, keys, value):
    keys = ["a", keys[0]] if "b: 1" in text else ["a", *keys]
    content = yaml.safe_load(changed := with_value(text, keys, value))
    for key in keys:
        content = content[key]
    assert content == value
    removed = with_value(changed, keys, None)
    assert all(one.count("# ") == text.count("# ") for one in (changed, removed))
    assert repr(value) not in repr(yaml.safe_load(removed)) or value in ({}, "No")


def test_only_the_lines_of_that_setting_change():
    before = params_text(Settings())
    after = with_value(before, ["check", "renamed_steps"], {"a": "b"})
    assert after == before.replace("renamed_steps: {}", "renamed_steps:\n    a: b")


def test_a_value_that_others_share_is_refused():
    with pytest.raises(InputError, match="alias"):
        with_value("a: &both\n  x: 1\nb: *both\n", ["a", "x"], 2)
