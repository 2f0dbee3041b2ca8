import zipfile

from playwright.sync_api import expect

from annotator.projects.models import User
from annotator.site.backup.writer import MANIFEST_NAME
from tests.factories import PASSWORD, make_video


def test_the_site_admin_undoes_a_deletion_backs_up_and_removes_an_account(page_for, worker, project, expert):
    video = make_video(project, state="no_file", source_path="/gone/clip.mp4", size=5_000_000)
    page = page_for(User.objects.create_superuser("owner", password=PASSWORD))
    page.goto(f"/videos/{video.pk}/")
    page.get_by_role("link", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete the video").click()
    page.get_by_role("button", name="Restore clip").click()
    expect(page.get_by_text("clip is restored.")).to_be_visible()

    page.goto("/")
    page.get_by_role("link", name="Backup").click()
    page.get_by_role("button", name="Make a backup").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert MANIFEST_NAME in zipfile.ZipFile(download.value.path()).namelist()

    page.goto("/")
    page.get_by_role("link", name="Accounts").click()
    page.get_by_role("link", name="Remove expert").click()
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Remove the account").click()
    expect(page.get_by_text("The account expert is removed.")).to_be_visible()
