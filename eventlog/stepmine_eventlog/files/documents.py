"""YAML, XML and JSON files, read safely. Errors name the file and the line."""

import json
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

import defusedxml.ElementTree
import yaml
from defusedxml import DefusedXmlException

from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files import limits


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """The content of a YAML file. With `as_text` every value stays as typed, so `No` and `007` are text."""
    nodes = read_yaml_nodes(path)
    if others := nodes[1:]:
        raise InputError(
            f"{path}, line {others[0].start_mark.line}: a second document starts. Remove its `---`."
        )
    return content_of(nodes[0], path, as_text=as_text) if nodes else None


def content_of(node: yaml.Node, path: Path, *, as_text: bool = False) -> Any:
    try:
        return (yaml.BaseLoader if as_text else yaml.SafeLoader)("").construct_document(node)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise _not_yaml(path, error) from None


def read_yaml_nodes(path: Path) -> list[yaml.Node]:
    """Each document of a file that is not empty, as nodes, which know their lines and keep their text."""
    content, nodes = _content(path, limits.MAX_YAML_BYTES), []
    try:
        loader = _BoundedLoader(content, path)
        while loader.check_node():
            nodes.append(loader.get_node())
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise _not_yaml(path, error) from None
    return [node for node in nodes if node is not None and node.value != ""]


def read_yaml_text(path: Path) -> str:
    """The text of a YAML file as it was typed, with plain line ends."""
    content = _content(path, limits.MAX_YAML_BYTES)
    try:
        text = content.decode(yaml.reader.Reader(content).encoding or "utf-8")
    except (yaml.YAMLError, UnicodeError) as error:
        raise _not_yaml(path, error) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


class _Size(NamedTuple):
    values: int
    characters: int
    depth: int


class _BoundedLoader(yaml.SafeLoader):
    """Stops as soon as a document, with its aliases written out, is past a limit."""

    def __init__(self, content: bytes, path: Path) -> None:
        super().__init__(content)
        self.path = path
        self.sizes: dict[yaml.Node, _Size] = {}
        self.values = self.characters = self.depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        line, is_alias = self.peek_event().start_mark.line + 1, self.check_event(yaml.AliasEvent)
        values, characters = self.values, self.characters
        self.depth += 1
        if self.depth > limits.MAX_DEPTH:
            raise limits.too_deep(self.path, line)
        node = super().compose_node(parent, index)
        assert node is not None
        self.depth -= 1
        if is_alias and node not in self.sizes:
            raise LimitError(f"{self.path}, line {line}: an alias holds itself. Write it out.")
        own = self.sizes.get(node) or _Size(1, len(node.value) if isinstance(node.value, str) else 0, 1)
        self.values += own.values
        self.characters += own.characters
        if not is_alias:
            depth = 1 + max((self.sizes[child].depth for child in self._children(node)), default=0)
            self.sizes[node] = _Size(self.values - values, self.characters - characters, depth)
        if self.depth + self.sizes[node].depth > limits.MAX_DEPTH:
            raise limits.too_deep(self.path, line)
        if self.values > limits.MAX_YAML_VALUES or self.characters > limits.MAX_YAML_BYTES:
            raise LimitError(
                f"{self.path}, line {line}: with its aliases written out, this holds more than "
                f"{limits.MAX_YAML_VALUES:,} values or {limits.MAX_YAML_BYTES:,} characters, which is the "
                "limit. Shorten it, or remove the aliases."
            )
        return node

    def _children(self, node: yaml.Node) -> list[yaml.Node]:
        """A key that YAML would silently overwrite is refused."""
        if not isinstance(node, yaml.MappingNode):
            return node.value if isinstance(node, yaml.SequenceNode) else []
        keys = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in keys:
                line = key.start_mark.line + 1
                raise InputError(f'{self.path}, line {line}: "{key.value}" is given twice. Keep one of them.')
            keys.add(key.value)
        return [child for pair in node.value for child in pair]


def _not_yaml(path: Path, error: Exception) -> InputError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return InputError(
            f"{path}, line {error.problem_mark.line + 1}: this is not valid YAML ({error.problem}). "
            "Indent with spaces, and put names that hold a colon or start with a sign in quotes."
        )
    cause = str(error).partition("\n")[0]
    return InputError(f"{path}: this is not valid YAML ({cause}). Save it as UTF-8 text.")


def read_xml(path: Path) -> Element:
    """The root of an XML file. Tags keep their namespaces."""
    content = _content(path, limits.MAX_DOCUMENT_BYTES)
    if content.count(b"<") > limits.MAX_XML_TAGS:
        raise LimitError(f"{path}: more than {limits.MAX_XML_TAGS:,} XML tags, which is the limit. Split it.")
    try:
        root = defusedxml.ElementTree.fromstring(content)
    except DefusedXmlException:
        raise declares_entities(path) from None
    except ParseError as error:
        raise not_xml(path, error.position[0], ErrorString(error.code)) from None
    except (ValueError, LookupError) as error:
        raise not_xml(path, 1, str(error)) from None
    level = [root]
    for _ in range(limits.MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise limits.too_deep(path, 1)
    return root


def declares_entities(path: Path) -> InputError:
    """The refusal of XML that could expand without end, or pull in another file."""
    return InputError(f"{path}: it declares XML entities, which are not safe to read. Remove its DOCTYPE.")


def not_xml(path: Path, line: int, cause: str) -> InputError:
    """The refusal of broken XML."""
    return InputError(f"{path}, line {line}: this is not valid XML ({cause}). Export it again, as UTF-8.")


def read_json(path: Path) -> Any:
    """The content of a JSON file."""
    content = _content(path, limits.MAX_DOCUMENT_BYTES)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}). Export it again."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Export it again, as UTF-8.") from None


def require_file(path: Path) -> int:
    """The size of a file that must be there."""
    if not path.is_file():
        cause = "this is a folder, not a file" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {cause}. Check the path.")
    return path.stat().st_size


def _content(path: Path, limit: int) -> bytes:
    limits.check_bytes(path, require_file(path), limit)
    return path.read_bytes()
