import pytest

from simulation.model.selectors import Selector

LABELS = {"app": "web", "example.com/tier": "front", "generation": "10", "blank": ""}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        pytest.param("", True, id="an empty selector matches all"),
        pytest.param("app=web", True, id="equal"),
        pytest.param(" app == web ", True, id="spaces and a double sign do no harm"),
        pytest.param("app!=web", False, id="not equal"),
        pytest.param("absent!=web", True, id="a missing label is not equal"),
        pytest.param("app in (db, web),example.com/tier", True, id="commas nest in a set"),
        pytest.param("app notin (db,web)", False, id="notin"),
        pytest.param("absent notin (db)", True, id="a missing label is in no set"),
        pytest.param("!app", False, id="does not exist"),
        pytest.param("blank", True, id="an empty value exists"),
        pytest.param("blank=", True, id="an empty value can be asked for"),
        pytest.param("generation>9", True, id="comparison is by number"),
        pytest.param("app>9", False, id="text is not greater than a number"),
    ],
)
def test_matching(text, matches):
    selector = Selector.parse(text)

    assert selector.matches(LABELS) is matches
    assert Selector.parse(str(selector)) == selector


@pytest.mark.parametrize("text", ["app=web,", "app in web", "=web", "a b", "app in (a", "n>x"])
def test_bad_syntax_says_what_would_be_accepted(text):
    with pytest.raises(ValueError, match="key=value"):
        Selector.parse(text)
