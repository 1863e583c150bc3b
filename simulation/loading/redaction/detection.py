"""Finds credentials by their names, by the text around them, and by the forms of vendors' tokens.

A placeholder depends on what is found in its value. After a change here, a value in which more is
found no longer equals its placeholder in an older snapshot.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from simulation.model.placeholders import has_placeholder, placeholder

Span = tuple[int, int]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD_WORD = re.compile(
    r"\w*(?:password|passwd|passphrase)s?|pwd"
    r"|(?:|admin|db|key|mysql|pg|redis|require|root|smtp|ssh|store|user)pass"
)
_LAST_WORD = re.compile(
    r"\w*(?:secret|token|apikey|accesskey|secretkey|privatekey|credentials?|creds)"
    r"|auth|authorization|masterauth|cookie|salt|pw|sig"
)
# After a credential's name, these still mean the credential: SECRET_KEY_BASE, client-key-data.
_TRAILING = re.compile(
    r"(?: (?:b|base|current|data|dev|hash|live|new|old|previous|primary|prod|production|secondary"
    r"|staging|string|test|value))+$"
)
_PLURAL = re.compile(r"\b((?:access|api|auth|bearer) (?:key|token))s$")
# These make it a setting about one, or a reference to one: PASSWORD_FILE, existingSecret.
_ABOUT = re.compile(
    r"\b(?:checksum|existing|proxy pass|ssl passthrough)\b|password key$|\bmax token$"
    r"|\b(?:dir|enabled|encryption|env|file|length|method|name|path|policy|ref|type|url)$"
    r"|\b(?:age|attempts|chars|count|days|expiration|expiry|seconds|size|timeout|ttl)$"
)
_HARMLESS_KEY = re.compile(
    r"(?:^|annotation |cache |config |hash |label |partition |primary |public |routing |sort "
    r"|election |group |kms |remote |taint |topology |user |username )key$"
)
_NO_CREDENTIAL = re.compile(
    r"(?i:|true|false|yes|no|on|off|none|null|enabled|disabled|required|basic|bearer|\*+)"
    r"|\$\(\w+\)|\$\{[\w.:-]+\}|\$[A-Z_]+|\{\{.*|(?:/[a-z0-9_.-]+){2,}|[|>\[{][+-]?"
    # The start of a shell's command, a key's file, and a page.
    r"|(?:\$\(|`)[a-z]+|[\w/.-]+\.(?:crt|key|pem)|https?://[a-z0-9.:-]+[a-z/_.-]*"
)
_SETTINGS_OF_TOKENS = frozenset(
    (
        "algorithm",
        "audience",
        "backend",
        "endpoint",
        "header",
        "issuer",
        "lifetime",
        "limit",
        "namespace",
        "prefix",
        "provider",
        "store",
        "uri",
    )
)
_PLAIN_WORDS = re.compile(r"[a-z_=; -]+")

_SIGN_OF_NAME = re.compile(r"pass|pw|secret|token|key|auth|cred|cookie|salt|sig=", re.IGNORECASE)
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,80})"
_QUOTED = r""""((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|\\+"([^"\\\n]*)\\+\""""
_AFTER_INNER_QUOTE = r"""(?:["']\w[^\s"']*)*"""
_ONE_WORD = re.compile(rf"""{_QUOTED}|([^\s"']+{_AFTER_INNER_QUOTE})""")
_REST_OF_LINE = re.compile(rf"""{_QUOTED}|([^\n"']*[^\s"']{_AFTER_INNER_QUOTE})""")
_LAST_WORD_OF_LINE = re.compile(rf"""(?m)(?:{_QUOTED}|([^\s"'=:{{][^\s;]*));?\r?$""")
_BLOCK = re.compile(r"(?P<indent> +)(\S.*(?:\n(?P=indent).*)*)")
_IN_ELEMENT = re.compile(r"([^<\n]+)(?=</)")
_NO_PORT_OR_TAG = r"(?!(?<=/)[\w.-]{2,80}:\w)"
# What may stand between a name and its value, and how far the value then goes.
_ASSIGNMENTS = (
    (re.compile(rf"{_NAME}="), _ONE_WORD),
    (re.compile(rf"""{_NO_PORT_OR_TAG}{_NAME}\\{{0,7}}["']? *:(?!//) *"""), _REST_OF_LINE),
    (re.compile(rf"""{_NAME}["']?(?:[ \t]+=>?|=(?= ))[ \t]*"""), _REST_OF_LINE),
    (re.compile(rf"{_NAME}: *[|>][+-]?\r?\n"), _BLOCK),
    (re.compile(rf"""{_NAME}["'] +value="""), _ONE_WORD),
    (re.compile(rf"""define\( *["']{_NAME}["'], *"""), _ONE_WORD),
    # As in .netrc, and in the files of Fluent Bit and Fluentd.
    (
        re.compile(rf"(?m)(?:^[ \t]*|login \S+ )(?=[\w.-]{{0,70}}(?i:passw)){_NAME}[ \t]+"),
        _LAST_WORD_OF_LINE,
    ),
    (re.compile(rf"""{_NAME}["']?,?[\s#]{{0,80}}"?value"? *: *"""), _REST_OF_LINE),
    (re.compile(rf"""(?=-){_NAME}(?: +|", *)(?!["']?-)"""), _ONE_WORD),
    (re.compile(rf"(?=requirepass|masterauth|(?i:password) +'){_NAME} +"), _ONE_WORD),
    (re.compile(rf"<{_NAME}>"), _IN_ELEMENT),
    (re.compile(rf"<name>{_NAME}</name>\s*<value>"), _IN_ELEMENT),
)
# Each with a text that it needs, which is far quicker to look for.
_IN_CONTEXT = (
    ("://", re.compile(r"://[^\s:/@]{0,200}:([^\s/]{1,500})@")),
    ("://", re.compile(r"://[^\s:/@]{0,200}:(?![0-9]*/)([^\s/@]{1,99}/[^\s@]{0,99})@")),
    ("://", re.compile(r"https?://(\w{20,200})@")),
    ("jdbc:oracle", re.compile(r"jdbc:oracle:\w+:\w+/([^\s@]{1,200})@")),
    ("Basic ", re.compile(r"""Authorization\W{1,4}Basic +([^\s"']{8,})""")),
    ("redis-cli", re.compile(r"""redis-cli.{0,200}? -a +["']?([^\s"']+)""")),
    (" -p ", re.compile(r"""(?:sshpass|login|mongosh)\b[^\n;&|]{0,200}? -p +["']?([^\s"']+)""")),
    ("@tcp(", re.compile(r":([^\s:]{1,500})@tcp\(")),
    ("Bearer ", re.compile(r"""Bearer +([^\s"']{8,})""")),
    ("-u", re.compile(r"""(?:-u|--user)[ =]["']?[^\s:]{1,200}:(?![0-9]+\b)([^\s"']+)""")),
    ("mysql", re.compile(r"""mysql.{0,200}? -p["']?([^\s"']+)""")),
    ("IDENTIFIED", re.compile(r"IDENTIFIED .{0,50}?BY '([^']+)'")),
    # PEM in base64, which begins alike for a key and for a certificate.
    ("LS0tLS1CRUdJTi", re.compile(r"(LS0tLS1CRUdJTi(?!BDRVJU|BQVUJM)[A-Za-z0-9+/=]+)")),
    ("PRIVATE KEY", re.compile(r"(?s)(-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:END .*?-----|\Z))")),
)

_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_TOKEN = re.compile(r"""[^\s"',;<>]{20,}""")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{23,200}={0,2}")
# Some of the vendors' patterns take quadratic time.
_LONGEST_SEARCHED = 512
_VENDORS = (
    *("artifactory.ArtifactoryDetector", "aws.AWSKeyDetector", "discord.DiscordBotTokenDetector"),
    *("github_token.GitHubTokenDetector", "gitlab_token.GitLabTokenDetector"),
    *("jwt.JwtTokenDetector", "openai.OpenAIDetector", "pypi_token.PypiTokenDetector"),
    *("sendgrid.SendGridDetector", "slack.SlackDetector", "square_oauth.SquareOAuthDetector"),
    *("stripe.StripeDetector", "telegram_token.TelegramBotTokenDetector"),
    "twilio.TwilioKeyDetector",
)


@lru_cache(maxsize=4096)
def names_a_credential(name: str) -> bool:
    """True of DB_PASSWORD, --api-token and clientSecret, and not of PASSWORD_FILE."""
    phrase = _TRAILING.sub("", " ".join(_WORDS.findall(name[-200:])).lower())
    phrase = _PLURAL.sub(r"\1", phrase)
    if not phrase or _ABOUT.search(phrase):
        return False
    *_, last = words = phrase.split()
    if last == "key":
        return not _HARMLESS_KEY.search(phrase)
    if last == "secret" and "/" in name:
        return False  # Such an annotation gives a Secret's name.
    if words[0] in ("secret", "token") and len(words) == 2 and name.isupper():
        return last not in _SETTINGS_OF_TOKENS  # TOKEN_GITHUB, but not TOKEN_ISSUER.
    return bool(_LAST_WORD.fullmatch(last)) or any(map(_PASSWORD_WORD.fullmatch, words))


def is_credential(name: str, value: str) -> bool:
    """Whether the whole value is one."""
    if name.lower() == "cookie" and _PLAIN_WORDS.fullmatch(value):
        return False  # Probes send such a one to stay out of a site's statistics.
    if names_a_credential(name):
        return not _NO_CREDENTIAL.fullmatch(value)
    return _is_random(value)


def without_inner_credentials(text: str) -> str:
    """The text with a placeholder for each credential in it, such as the password in a URL."""
    # Until no more is found, so that a saved text runs as its original does.
    while (kept := _without_spans(text)) != text:
        text = kept
    return text


def _without_spans(text: str) -> str:
    parts, position = [], 0
    for start, end in sorted(_spans(text), key=lambda span: (span[0], -span[1])):
        found = text[max(start, position) : end]
        # The colon of a placeholder is not the one between a user and a password.
        is_hidden = has_placeholder(found) or text.endswith("<redacted:", 0, start)
        if not (is_hidden or _NO_CREDENTIAL.fullmatch(found)):
            parts += [text[position:start], placeholder(found)]
            position = end
    return "".join([*parts, text[position:]])


def _spans(text: str) -> Iterator[Span]:
    for sign, pattern in _IN_CONTEXT:
        if sign in text:
            yield from (match.span(1) for match in pattern.finditer(text))
    if _SIGN_OF_NAME.search(text):
        for assignment, value in _ASSIGNMENTS:
            yield from _assigned(text, assignment, value)
    if _LONG_RUN.search(text):
        yield from (word.span() for word in _TOKEN.finditer(text) if _is_token(word[0]))


def _assigned(text: str, assignment: re.Pattern[str], value: re.Pattern[str]) -> Iterator[Span]:
    position = 0
    while name := assignment.search(text, position):
        position = name.end()
        if names_a_credential(name["name"]) and (found := value.match(text, position)):
            position = found.end()
            yield found.span(found.lastindex or 0)


def _is_token(word: str) -> bool:
    if word.islower() and not word.startswith("xox"):
        return False
    word = word[:_LONGEST_SEARCHED]
    return any(pattern.search(word) for pattern in _vendor_patterns())


def _is_random(value: str) -> bool:
    """Hexadecimal digests and UUIDs have too few symbols to pass."""
    if not (_LONG_RUN.search(value) and _BASE64.fullmatch(value)) or value.islower():
        return False
    detector = _detector("high_entropy_strings.Base64HighEntropyString")()
    return bool(detector.calculate_shannon_entropy(value) > detector.entropy_limit)


@cache
def _vendor_patterns() -> list[re.Pattern[str]]:
    return [pattern for name in _VENDORS for pattern in _detector(name).denylist]


def _detector(name: str) -> Any:
    """Imported late, since that takes longer than a small run. None of them is let on the net."""
    module, _, detector = name.partition(".")
    return getattr(import_module(f"detect_secrets.plugins.{module}"), detector)
