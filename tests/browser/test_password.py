from playwright.sync_api import expect

from tests.support.browser import assert_accessible

OLD, NEW = "a long enough phrase", "another long phrase"


def test_a_viewer_finds_where_to_change_their_password(page):
    page.goto("/admin/auth/user/add/")
    for field, text in {"username": "forgetful", "password1": OLD, "password2": OLD}.items():
        page.fill(f"#id_{field}", text)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()
    page.context.clear_cookies()
    page.goto("/")
    page.get_by_label("User name").fill("forgetful")
    page.get_by_label("Password").fill(OLD)
    page.get_by_role("button", name="Sign in").click()

    def change(old):
        page.get_by_label("Old password").fill(old)
        page.get_by_label("New password", exact=True).fill(NEW)
        page.get_by_label("New password confirmation").fill(NEW)
        page.get_by_role("button", name="Change password").click()

    page.get_by_role("button", name="Account and settings").click()
    page.get_by_role("menuitem", name="Password and API tokens").click()
    page.get_by_role("link", name="Change password").click()
    change("a guess")
    expect(page.get_by_role("alert")).to_contain_text("entered incorrectly")
    assert_accessible(page)
    change(OLD)

    expect(page.get_by_role("heading", name="Your password is changed")).to_be_visible()
    page.get_by_role("link", name="Back to your account").click()
    expect(page.get_by_text("Signed in as forgetful")).to_be_visible()
