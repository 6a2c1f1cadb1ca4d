"""Which rules could read a topic's messages. That is worked out once for each topic."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources

import msgspec
import yaml

from streamlearn.config.converting import convert
from streamlearn.config.patterns import any_of
from streamlearn.config.profiles import Profile
from streamlearn.decode import limits
from streamlearn.decode.discovery import Discovery
from streamlearn.decode.ids import Ids
from streamlearn.decode.payloads import Document
from streamlearn.decode.rows import row_names
from streamlearn.decode.rules import BoundRule, CompiledRule, bind
from streamlearn.decode.shapes import Forms
from streamlearn.decode.skips import Reason
from streamlearn.decode.tables import remember
from streamlearn.decode.topics import parts_of
from streamlearn.errors import ConfigError


class Route(msgspec.Struct):
    own_rules: list[BoundRule]
    """From the user's profiles."""
    json_rules: list[BoundRule]
    value_rules: list[BoundRule]
    """The built-in rules, by the payloads that they can take."""
    row_names: tuple[str, str]
    skip: Reason | None
    """Set if the topic alone shows that there is nothing to read."""
    forms: Forms = msgspec.field(default_factory=Forms)


class Learned(msgspec.Struct):
    """What messages have shown about other topics."""

    roots: dict[str, str] = {}
    """First topic levels, and the profiles that they belong to."""
    discovery: Discovery = msgspec.field(default_factory=Discovery)
    ids: Ids = msgspec.field(default_factory=Ids)


@cache
def built_in_profiles() -> dict[str, Profile]:
    text = resources.files(__package__).joinpath("profiles.yaml").read_text("utf-8")
    return convert(yaml.safe_load(text), dict[str, Profile], "profiles.yaml")


@cache
def _built_in_rules() -> list[CompiledRule]:
    return _compile(built_in_profiles())


def _compile(profiles: Mapping[str, Profile]) -> list[CompiledRule]:
    return [CompiledRule(name, rule) for name, p in profiles.items() for rule in p.rules]


def _check_complete(name: str, profile: Profile) -> None:
    """A profile that adds to no built-in one must stand by itself."""
    where = f"inputs.profiles.{name}"
    if not profile.rules:
        rooted = ", ".join(known for known, other in built_in_profiles().items() if other.roots)
        raise ConfigError(f"{where}: it has no rules. Add some, or add roots to one of: {rooted}")
    uses_roots = any(topic.startswith("~/") for rule in profile.rules for topic in rule.topics)
    if uses_roots and not (profile.roots or any(rule.marks_root for rule in profile.rules)):
        raise ConfigError(f"{where}: a topic starts with ~, so add the roots that it stands for")


class Router:
    def __init__(self, profiles: Mapping[str, Profile], learned: Learned) -> None:
        for name, profile in profiles.items():
            if name not in built_in_profiles():
                _check_complete(name, profile)
        self._profiles = profiles
        self._own_rules = _compile(profiles)
        self._learned = learned
        self.routes: dict[str, Route] = {}

    def add_route(self, topic: str) -> Route:
        own, built_in = self._bind(self._own_rules, topic), self._bind(_built_in_rules(), topic)
        first = (own + built_in)[0]
        settled = first.takes_everything and not first.rule.marks_root
        skip = first.rule.skip if settled and first.rule.skip != "discovery" else None
        route = Route(
            own,
            [bound for bound in built_in if bound.rule.payload != "value"],
            [bound for bound in built_in if bound.may_take_a_value],
            row_names(topic),
            Reason(skip) if skip else None,
        )
        if len(self.routes) >= limits.TOPICS:
            self.routes.clear()
        self.routes[topic] = route
        return route

    def learn_from(self, taken_by: BoundRule, topic: str, document: Document) -> None:
        if taken_by.rule.skip == "discovery":
            for announced in self._learned.discovery.learn(topic, document):
                self.routes.pop(announced, None)
        root = topic.removeprefix("/").partition("/")[0]
        if taken_by.rule.marks_root and not self._is_root(root, taken_by.compiled.profile):
            remember(self._learned.roots, root, taken_by.compiled.profile)
            self.routes.clear()

    def _is_root(self, root: str, profile: str) -> bool:
        written = (
            known[profile] for known in (built_in_profiles(), self._profiles) if profile in known
        )
        learned = self._learned.roots.get(root) == profile
        return learned or any(any_of(each.roots).match(root) for each in written)

    def _bind(self, rules: Iterable[CompiledRule], topic: str) -> list[BoundRule]:
        """The rules that fit the topic, up to the first that would take any payload."""
        parts = parts_of(topic) | self._learned.discovery.parts_of(topic)
        levels = topic.removeprefix("/")
        root = levels.partition("/")[0]
        bound = []
        for compiled in rules:
            for pattern in compiled.topics:
                captures = pattern.captures(levels)
                if captures is None:
                    continue
                if pattern.needs_root and not self._is_root(root, compiled.profile):
                    continue
                if rule := bind(compiled, parts | captures if captures else parts):
                    bound.append(rule)
                    break
            if bound and bound[-1].takes_everything:
                break
        return bound
