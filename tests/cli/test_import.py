"""An import widens no right by default, and leaves the database to other writers while it works."""

import pytest

from kiosk.admin import importing, people
from kiosk.domain.changes import Details
from kiosk.domain.events import Filter
from kiosk.domain.settings import Settings
from kiosk.store import audit, custody
from kiosk.store.database import StoreError
from kiosk.store.site import Site


@pytest.fixture
def sheet(kiosk, tmp_path):
    def imported(*lines):
        (tmp_path / "people.csv").write_text("\n".join(lines))
        return kiosk("people", "import", tmp_path / "people.csv")

    return imported


@pytest.fixture
def while_planning(monkeypatch):
    """Has another program do something just after each of the import's first plans is made."""

    def arrange(*deeds):
        waiting, plan = list(deeds), importing._plan

        def interrupted(*arguments):
            made = plan(*arguments)
            if waiting:
                other = Site(Settings())
                waiting.pop(0)(other.store)
                other.close()
            return made

        monkeypatch.setattr(importing, "_plan", interrupted)

    return arrange


@pytest.mark.parametrize("cells", [";,,", " | ,,", ",-,-", ",N/A,n/a"])
def test_a_placeholder_leaves_groups_and_dates_as_they_are(kiosk, site, sheet, cells):
    kiosk("groups", "set", "Staff")
    kiosk("people", "edit", "Ada", "--groups", "Staff", "--starts", "2031-01-01", "--expires", "2031-02-01")
    assert sheet("number,groups,starts,expires", f"1,{cells}").out.endswith("0 changed, 0 suspended, 1 unchanged.\n")
    sheet("number,expires", "1,none")
    assert site.roster.find("Ada").expires is None


def test_each_doubtful_date_and_each_visitor_with_no_group_is_named(site, sheet):
    rows = ["2,Ben,,1900-01-01,", "3,Cy,,31-Dec-99,", "4,Di,,,yes", "5,Ed,;,,"]
    lines = sheet("number,name,groups,expires,visitor", *rows).err.splitlines()
    causes = ["like a placeholder", "year in doubt", "doors must be chosen", "names no group", "nothing was imported"]
    assert [cause in line for cause, line in zip(causes, lines, strict=True)] == [True] * 5


def test_others_write_while_an_import_is_planned_and_what_they_wrote_stays(either, sheet, while_planning):
    while_planning(
        lambda store: people.edit(store, "test", 1, Details(suspended=True)),
        lambda store: custody.rotate_key(store, "test"),
    )
    assert sheet("number,name", "1,Ada Example", "2,Ben").status == 0
    assert [(p.name, p.suspended) for p in either.roster.everyone()] == [("Ada Example", True), ("Ben", False)]


def test_an_import_gives_up_whole_if_the_site_never_stands_still(site, sheet, while_planning):
    while_planning(*[lambda store: people.add(store, "test", Details("Another"))] * 5)
    assert "kept changing" in sheet("number,name", "90,Ben").err
    assert 90 not in site.roster.names()


def test_a_large_import_logs_each_person_and_the_log_verifies(either, sheet):
    assert sheet("number,name", *(f"{n},Person {n}" for n in range(2, 4502))).status == 0
    logged = [event.member for event in either.log.every(Filter()) if event.note == "imported"]
    assert (sorted(logged), len(either.roster.names())) == (list(range(2, 4502)), 4501)
    assert "events verify" in either.log.verify()


@pytest.mark.parametrize(
    ("failing", "members", "words"), [("import people", 1, "full"), ("add person", 2501, "everyone was")]
)
def test_no_import_happens_without_its_summary_in_the_log(site, sheet, monkeypatch, failing, members, words):
    append = audit.append

    def until_the_disk_is_full(transaction, events):
        if any(event.what == failing for event in events):
            raise StoreError("the disk is full")
        return append(transaction, events)

    monkeypatch.setattr(audit, "append", until_the_disk_is_full)
    assert words in sheet("number,name", *(f"{n},Person {n}" for n in range(2, 2502))).err
    assert len(site.roster.names()) == members
    assert (site.log.find(Filter(), 1)[0].what == "import people") == (members > 1)
