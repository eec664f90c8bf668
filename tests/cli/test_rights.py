"""No command gives more than was asked for, and each damaged record can be mended."""

import json
import re
from dataclasses import asdict
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from kiosk.domain.access import Door, SitePolicy
from kiosk.domain.decision import Reason
from kiosk.domain.events import Event, Kind
from kiosk.door.hashing import matches
from kiosk.door.rules import Situation, refusal
from kiosk.store.transaction import DOOR, GROUP, PIN
from tests.damage import damage
from tests.media import persona

TOKYO = ZoneInfo("Asia/Tokyo")


def rows(kiosk, *command):
    return json.loads(kiosk(*command, "--json").out)


def refusals(site, member, *moments, door=1):
    directory = site.store.directory()
    instants = [datetime.fromisoformat(moment).replace(tzinfo=TOKYO).astimezone(UTC) for moment in moments]
    return [
        refusal(Situation(directory, door, instant, None, False), directory.person(str(member))) for instant in instants
    ]


def add_door(site, door):
    with site.store.change("test") as change:
        change.records.put(DOOR, door.number, door)


@pytest.mark.parametrize("way", ["add", "edit", "enroll", "import"])
def test_a_start_and_an_expiry_hold_to_the_minute_by_the_doors_clock(kiosk, site, tmp_path, way):
    kiosk("doors", "set", "--time-zone", "Asia/Tokyo")
    dates = ["--starts", "2031-01-04 9:30", "--expires", "2031-01-04 19:00"]
    (tmp_path / "list.csv").write_text("number,name,starts,expires\n2,Ben,Jan 4 2031 9:30 AM,2031-01-04T19:00:00")
    commands = {
        "add": ["people", "add", "Ben", *dates],
        "edit": ["people", "edit", "Ada", *dates],
        "enroll": ["enroll", "Ben", *(persona("ben", n) for n in (1, 2, 3)), "--consent", *dates],
        "import": ["people", "import", tmp_path / "list.csv"],
    }
    assert kiosk(*commands[way]).status == 0
    person = rows(kiosk, "people", "list")[-1]
    moments = (f"2031-01-04 {time}" for time in ("09:29:59", "09:30", "18:59:59", "19:00"))
    assert refusals(site, person["number"], *moments) == [Reason.NOT_YET, None, None, Reason.EXPIRED]
    assert (person["expires"], person["expiry_time"]) == ("2031-01-04", "19:00:00")
    assert "2031-01-04 09:30  2031-01-04 19:00" in kiosk("people", "list").out


@pytest.mark.parametrize("cell", ["2031-01-24 00:00:00", "1/24/2031 0:00", "1/24/2031 12:00:00 AM"])
def test_a_spreadsheets_midnight_means_the_whole_day(kiosk, site, tmp_path, cell):
    kiosk("doors", "set", "--time-zone", "Asia/Tokyo")
    (tmp_path / "list.csv").write_text(f"number,expires\n1,{cell}")
    kiosk("people", "import", tmp_path / "list.csv")
    assert refusals(site, 1, "2031-01-24 23:59:59", "2031-01-25 00:00") == [None, Reason.EXPIRED]


def test_the_log_is_cut_at_a_time_of_day(kiosk, site):
    for hour in (8, 12, 19):
        site.log.add(Event(Kind.SYSTEM, f"at {hour}", at=datetime(2020, 1, 4, hour).astimezone()))
    between = ["--since", "2020-01-04 08:01", "--until", "2020-01-04 12:00"]
    assert [event["what"] for event in rows(kiosk, "log", *between)] == ["at 12"]
    assert re.findall(r"at \d+", kiosk("log", "export", *between).out) == ["at 12"]
    noon = datetime(2020, 1, 4, 12).astimezone(TOKYO).isoformat()
    assert [event["what"] for event in rows(kiosk, "log", "--since", noon, "--until", noon)] == ["at 12"]


def test_a_range_of_holidays_is_stored_and_removed_whole(kiosk):
    kiosk("holidays", "add", "2031-12-30..2032-01-02", "Winter")
    days = [holiday["day"] for holiday in rows(kiosk, "holidays", "list")]
    assert days == ["2031-12-30", "2031-12-31", "2032-01-01", "2032-01-02"]
    kiosk("holidays", "remove", "31.12.2031 .. 05.01.2032")
    assert rows(kiosk, "holidays", "list") == [{"day": "2031-12-30", "name": "Winter"}]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["people", "add", "Guest", "--visitor"], "a visitor's doors must be chosen"),
        (["people", "add", "Guest", "--visitor", "--groups", ""], "a visitor's doors must be chosen"),
        (["people", "edit", "Ada", "--visitor"], "a visitor's doors must be chosen"),
        (["enroll", "Guest", *(persona("ben", n) for n in (1, 2, 3)), "--consent", "--visitor"], "must be chosen"),
        (["people", "add", "Bo", "--groups", ";"], "names no group"),
        (["people", "edit", "Ada", "--expires", ""], "give none"),
        (["people", "edit", "Ada", "--expires", "2031-01-04T19:00+01:00"], "has a time zone"),
        (["people", "edit", "Ada", "--starts", "2031-01-04 19:00", "--expires", "2031-01-04 9:00"], "comes before"),
        (["holidays", "add", "2031-12-24 12:00"], "only whole days"),
        (["holidays", "add", "24.12.2031..24.12.2033"], "up to 366"),
        (["holidays", "add", "31.12.2031..24.12.2031"], "ends before it begins"),
        (["log", "advice", "--since", "2031-01-04 19:00"], "go by whole days"),
    ],
)
def test_what_cannot_be_honoured_or_was_not_chosen_is_refused(kiosk, site, arguments, cause):
    before = rows(kiosk, "log")
    result = kiosk(*arguments)
    assert (result.status, cause in result.err, rows(kiosk, "log")) == (2, True, before)


def test_empty_groups_move_nobody_into_everyone(kiosk, site):
    kiosk("groups", "set", "Staff")
    kiosk("people", "edit", "Ada", "--groups", "Staff")
    assert "names no group" in kiosk("people", "edit", "Ada", "--groups", "").err
    assert site.roster.find("Ada").groups == ("Staff",)


def test_a_visitor_may_be_given_everyone_by_name_and_stays_editable(kiosk, site):
    assert kiosk("people", "add", "Guest", "--visitor", "--groups", "everyone").status == 0
    assert kiosk("people", "edit", "Guest", "--name", "A Guest", "--visitor").status == 0
    assert site.roster.find("A Guest").groups == ("everyone",)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])  # at any hour, one is on another day than here
def test_a_visitors_day_is_that_of_their_door_even_at_a_desk_elsewhere(kiosk, site, zone):
    add_door(site, Door(2, "Far", time_zone=zone))
    kiosk("groups", "set", "Guests", "--doors", "Far")
    before = datetime.now(ZoneInfo(zone)).date()
    kiosk("people", "add", "Guest", "--visitor", "--groups", "Guests")
    assert site.roster.find("Guest").expires in (before, datetime.now(ZoneInfo(zone)).date())


def test_a_new_group_gets_a_later_door_only_if_it_was_given_all(kiosk, site):
    for number, options in ((2, []), (3, ["--doors", "all"])):
        kiosk("groups", "set", f"Group {number}", *options)
        kiosk("people", "add", f"Member {number}", "--groups", f"Group {number}")
    add_door(site, Door(2, "Vault"))
    found = [refusals(site, member, "2031-01-04 12:00", door=door)[0] for member in (2, 3) for door in (1, 2)]
    assert found == [None, Reason.NOT_THIS_DOOR, None, None]


def test_a_damaged_group_is_written_anew_only_in_full(kiosk, site):
    kiosk("schedules", "set", "Nights", "daily 22:00-06:00")
    kiosk("groups", "set", "Cleaners", "--schedule", "Nights")
    kiosk("people", "edit", "Ada", "--groups", "Cleaners")
    damage(site, "group", "Cleaners")
    for half in ([], ["--doors", "Main door"], ["--schedule", "Nights"]):
        assert "give both" in kiosk("groups", "set", "cleaners", *half).err
    kiosk("groups", "set", "cleaners", "--doors", "1", "--schedule", "Nights")
    assert asdict(site.store.directory().get(GROUP, "cleaners")) == {
        "name": "Cleaners",
        "doors": (1,),
        "schedule": "Nights",
    }
    assert "still has members" in kiosk("groups", "remove", "cleaners").err


def test_a_damaged_policy_is_written_anew_only_in_full(kiosk, site):
    kiosk("site", "policy", "erase_after_days=3000")
    damage(site, "policy", "site")
    assert "give erase_after_days, backup_days" in kiosk("site", "policy", "log_days=30").err
    assert kiosk("site", "policy", *(f"{name}=9" for name in asdict(SitePolicy()))).status == 0
    assert site.store.directory().policy.erase_after_days == 9


@pytest.mark.parametrize(
    ("kind", "key", "making", "removing"),
    [
        ("holiday", "2031-12-25", ["holidays", "add", "2031-12-25"], ["holidays", "remove", "2031-12-25"]),
        ("group", "Staff", ["groups", "set", "Staff"], ["groups", "remove", "Staff"]),
        ("schedule", "Day", ["schedules", "set", "Day", "daily 8-18"], ["schedules", "remove", "Day"]),
        ("person", 2, ["people", "add", "Ben"], ["people", "remove", "2", "--yes"]),
    ],
)
def test_a_damaged_record_can_be_removed(kiosk, site, kind, key, making, removing):
    kiosk(*making)
    damage(site, kind, key)
    assert kiosk(*removing).status == 0
    assert not site.store.directory().damaged


@pytest.mark.parametrize(("options", "with_pin"), [([], True), (["--without-pin"], False)])
def test_a_damaged_door_comes_back_locked_down(kiosk, site, options, with_pin):
    damage(site, "door", 1)
    assert kiosk("doors", "set", "--name", "Front", *options).status == 0
    door = site.store.directory().door("Front")
    assert (door.number, door.locked_down, door.with_pin) == (1, True, with_pin)


def test_a_new_pin_replaces_a_damaged_one(kiosk, site):
    damage(site, "pin", 1)
    pin = re.search(r"\d{6}", kiosk("people", "new-pin", "Ada").out)[0]
    with site.store.copy.read() as transaction:
        assert matches(transaction.vault.fingerprint(pin.encode()), transaction.get(PIN, 1).usual)
