"""Names, and which of them each search must find, whatever the database."""
# ruff: noqa: RUF001

NAMES = [
    "Ночной Прогон",
    "ΟΔΟΣ Δοκιμής",
    "Große Straße",
    "İstanbul ılık",
    "Cafe\N{COMBINING ACUTE ACCENT}.yaml",
    "50% (a_b) [x]\\ 東京",
]
_NIGHT, _ROAD, _STREET, _CITY, _FILE, _SIGNS = NAMES
SEARCHES = {
    "": NAMES,
    "ночной пРОГОН": [_NIGHT],
    "дневной": [],
    "οδος ΔΟΚΙΜΉΣ": [_ROAD],
    "STRASSE": [_STREET],
    "GROẞE": [_STREET],
    "istanbul ILIK": [_CITY],
    "CAFÉ": [_FILE],
    "%": [_SIGNS],
    "_": [_SIGNS],
    ".": [_FILE],
    "(A_B) [X]\\ 東": [_SIGNS],
    "a|b": [],
    "Жss" * 666: [],
}
