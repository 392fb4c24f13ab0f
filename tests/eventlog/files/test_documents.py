import pytest

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.documents import read_json, read_xml, read_yaml

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


def test_yaml_as_text_keeps_names_as_typed(tmp_path):
    (path := tmp_path / "a.yaml").write_text("a: &x [No, null, 007]\nb: *x\n")
    assert read_yaml(path, as_text=True)["b"] == ["No", "null", "007"]
    assert read_yaml(path)["b"] == [False, None, 7]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_yaml, LAUGHS, "aliases written out"),
        (read_yaml, "&a [*a]", "holds itself"),
        (read_yaml, "[" * 5000, "nested too deeply"),
        (read_yaml, "a: " + "[" * 400 + "]" * 400, "nested too deeply"),
        (read_yaml, "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(400)), "nested too deeply"),
        (read_yaml, f"[&a {'x' * 20_000}{', *a' * 20_000}]", "aliases written out"),
        (read_yaml, "a: !!bool perhaps", "not valid YAML"),
        (read_xml, "<a>" * 400 + "</a>" * 400, "nested too deeply"),
        (read_xml, "<a>" + "<b/>" * 2_000_000 + "</a>", "XML tags"),
        (read_yaml, "a: 1\nb: 2\na: 3\n", 'line 3: "a" is given twice'),
        (read_yaml, "a:\n\t- b\n", "line 2: this is not valid YAML"),
        (read_yaml, "a: !!python/name:os.getcwd\n", "line 1: this is not valid YAML"),
        (read_xml, '<!DOCTYPE a [<!ENTITY b "bb">]><a>&b;</a>', "entities"),
        (read_xml, '<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "entities"),
        (read_xml, "<a>\n<b></a>", "line 2: this is not valid XML"),
        (read_json, '{\n"a": }', "line 2: this is not valid JSON"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_documents_are_refused(tmp_path, read, text, message):
    (path := tmp_path / "document").write_text(text)
    with pytest.raises(InputError, match=f"document.*{message}"):
        read(path)
