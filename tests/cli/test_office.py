import csv
import io
import json
import re
import zipfile

import pytest

from kiosk.domain.settings import Settings
from kiosk.store.site import Site
from tests.doors import try_pin
from tests.media import persona
from tests.servers import PASSPHRASE

CLEAN = "number,name,groups,expires\n17,José Díaz,staff,2031-03-14\n18,Bo Li,,2031-01-02\n"


def listed(kiosk):
    return {row.pop("number"): row for row in json.loads(kiosk("people", "list", "--json").out)}


@pytest.fixture
def sheet(kiosk, tmp_path):
    kiosk("groups", "set", "Staff")

    def imported(content, *options):
        (tmp_path / "people.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return kiosk("people", "import", tmp_path / "people.csv", *options)

    return imported


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        (
            "Staff list\r\n\r\nMember No.;Full Name;Group;Expiry date\r\n"
            "0017; José  Díaz ;STAFF;14.03.2031\r\n;;;\r\n18;Bo Li;;02.01.2031\r\n"
        ).encode("cp1252"),
        "Surname,First name,ID,groups,expires,desk\nDíaz,José,17.0,staff,3/14/31,4a\nLi,Bo,18,,1/2/31\n",
    ],
)
def test_a_list_as_people_save_it_imports_as_the_clean_one(kiosk, sheet, content):
    assert sheet(content).out == "2 added, 0 changed, 0 suspended, 0 unchanged.\n"
    assert {n: (p["name"], p["groups"], p["expires"]) for n, p in listed(kiosk).items()} == {
        17: ("José Díaz", ["Staff"], "2031-03-14"),
        18: ("Bo Li", ["everyone"], "2031-01-02"),
    }


def test_every_wrong_row_is_named_and_nothing_is_imported(kiosk, sheet):
    rows = ["1,Ann,,", "x,Bob,,", "3,,,", "4,Di,nobody,", "5,Ed,,01/02/2031", "1,Anne,,"]
    result = sheet("\n".join(["number,name,groups,expires", *rows]))
    causes = ["not a member number", "name is empty", "no group called nobody", "day or month first", "on line 2 too"]
    assert all(
        f"line {n}: " in line and cause in line
        for n, (line, cause) in enumerate(zip(result.err.splitlines(), causes, strict=False), 3)
    )
    assert (result.status, result.err.count("\n"), listed(kiosk)) == (2, 6, {})


def test_an_import_updates_by_number_and_suspends_leavers_but_a_dry_run_changes_nothing(site, kiosk, sheet):
    sheet(CLEAN)
    kiosk("people", "add", "A Guest", "--visitor", "--groups", "Staff")
    kiosk("people", "suspend", "Bo Li")
    before, update = listed(kiosk), "number,name,groups,suspended,expires\n17,José Díaz Ruiz,,\n18,Bo Li,,\n"
    planned = sheet(update, "--suspend-missing", "--dry-run").out.splitlines()
    assert planned == [
        "change 17 José Díaz Ruiz: renamed",
        "suspend 1 Ada",
        "Would be: 0 added, 1 changed, 1 suspended, 1 unchanged.",
    ]
    assert listed(kiosk) == before
    sheet(update, "--suspend-missing")
    after = listed(kiosk)
    assert {n: person["suspended"] for n, person in after.items()} == {1: True, 17: False, 18: True, 19: False}
    assert (after[17]["groups"], after[17]["expires"]) == (["Staff"], "2031-03-14")
    assert "line 2: not CSV" in sheet('number,name,note\n17,José,"open\n18,Bo Li,', "--suspend-missing").err
    assert "is known here as A Guest" in sheet("number,name\n19,New Hire").err
    assert "is known here as Ada" in sheet("number,name\n1,Somebody Else").err


def test_someone_imported_is_enrolled_under_their_own_number(kiosk, sheet):
    sheet(CLEAN)
    clips = [persona("ben", n) for n in (1, 2, 3)]
    assert "is member 18" in kiosk("enroll", "Bo Li", *clips, "--consent").err
    assert re.fullmatch(
        r"Enrolled Bo Li as member 18, with PIN \d{6}\.\n", kiosk("enroll", "18", *clips, "--consent", "--again").out
    )
    assert "already, as Bo Li (member 18)" in kiosk("enroll", "Twin", *clips, "--consent").err


def test_the_log_is_filtered_paged_and_exported_with_no_formula(kiosk, site, ada_pin, tmp_path):
    kiosk("people", "edit", "Ada", "--name", "=HYPERLINK(1);+cmd")
    kiosk("groups", "set", "@SUM(A1)")
    for typed in (ada_pin, "0", ada_pin):
        try_pin(site, 1, typed)
    [newest] = json.loads(kiosk("log", "--person", "1", "--outcome", "Granted", "--count", "1", "--json").out)
    older = json.loads(kiosk("log", "--kind", "attempt", "--before", newest["id"], "--json").out)
    assert [event["what"] for event in older] == ["wrong_pin", "pin"]
    assert kiosk("log", "export", tmp_path / "log.csv").status == 0
    text = (tmp_path / "log.csv").read_text("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert "'=HYPERLINK(1);+cmd" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert "export log" in kiosk("log").out
    assert kiosk("log", "verify").status == 0


def test_what_is_held_on_a_person_is_exported_with_their_consent_and_can_be_withdrawn(kiosk, site, ada_pin, tmp_path):
    try_pin(site, 1, ada_pin)
    kiosk("people", "export", "ada", tmp_path / "ada.zip")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        assert set(archive.namelist()) == {
            "person.json",
            "events.jsonl",
            "features.npz",
            "readings.npz",
            "templates.npz",
        }
        assert json.loads(archive.read("person.json"))["consent"].startswith("I agree")
        assert [json.loads(line)["what"] for line in archive.read("events.jsonl").splitlines()] == [
            "pin",
            "enrol",
            "add person",
        ]
    kiosk("people", "withdraw", "Ada", "--yes")
    assert "nobody is enrolled" in kiosk("identify", persona("ada", 6)).out
    assert try_pin(site, 1, ada_pin).decision.person == 1


def test_a_backup_brings_a_site_back_on_another_machine_and_never_overwrites_one_unasked(
    kiosk, either, ada_pin, tmp_path, monkeypatch
):
    file, new = tmp_path / "site.backup", tmp_path / "new machine"
    monkeypatch.setenv("KIOSK_BACKUP_PASSPHRASE", PASSPHRASE)
    kiosk("level", "1e-5")
    try_pin(either, 1, ada_pin)
    assert kiosk("backup", file).status == 0
    assert not any(clear in file.read_bytes() for clear in (b"SQLite", b"site.key"))
    assert "holds a site already" in kiosk("restore", file).err

    monkeypatch.setenv("KIOSK_HOME", str(new))
    assert listed(kiosk) == {}
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-1000])
    assert "damaged" in kiosk("restore", tmp_path / "cut").err
    assert kiosk("restore", file).status == 0
    assert "1 in 100,000" in kiosk("level").out
    assert kiosk("identify", persona("ada", 6)).status == kiosk("log", "verify").status == 0
    assert len(Site(Settings()).log.latest(5)) == try_pin(Site(Settings()), 1, ada_pin).decision.person == 1

    kiosk("people", "add", "Since")
    aside = kiosk("restore", file, "--replace").out.rpartition(" is in ")[2].rstrip(".\n")
    assert (len(listed(kiosk)), len(Site(Settings(home=aside)).roster.names())) == (1, 2)
    monkeypatch.setenv("KIOSK_BACKUP_PASSPHRASE", "not the passphrase")
    assert "passphrase is wrong" in kiosk("restore", file, "--replace").err
    assert len(listed(kiosk)) == 1


def test_one_command_each_moves_a_site_joins_a_door_and_revokes_it(kiosk, site, postgres, home, tmp_path, monkeypatch):
    address = postgres.new_database()
    monkeypatch.setenv("KIOSK_SITE_PASSPHRASE", PASSPHRASE)
    assert kiosk("site", "move", address).status == 0
    monkeypatch.setenv("KIOSK_HOME", str(tmp_path / "back"))
    assert kiosk("site", "join", address, "--name", "Back").out.startswith("This machine is now Back, door 2 of")
    assert (list(listed(kiosk)), kiosk("site", "status").out) == ([1], "All is well.\n")
    monkeypatch.setenv("KIOSK_HOME", str(home))
    assert kiosk("doors", "revoke", "Back", "--yes").status == 0
    monkeypatch.setenv("KIOSK_HOME", str(tmp_path / "back"))
    assert "revoked" in kiosk("site", "status").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["doors", "set", "--role", "gate"], "role: input should be"),
        (["doors", "set", "--unlock-seconds", "600"], "less than or equal to 60"),
        (["doors", "set", "--time-zone", "Mars"], "not a time zone"),
        (["doors", "unlock"], "no output to unlock with"),
        (["groups", "remove", "everyone"], "so it stays"),
        (["people", "add", "Al", "--starts", "2031-02-02", "--expires", "2031-02-01"], "comes before the start"),
        (["site", "policy", "log_days=0"], "greater than or equal to 1"),
        (["site", "policy", "colour=red"], "colour is none of"),
        (["site", "move", "mysql://host/site"], "must be like postgresql"),
        (["operators", "add", "Olga"], "set KIOSK_OPERATOR_PASSWORD"),
        (["log", "--since", "yesterday"], "not a whole date"),
    ],
)
def test_a_bad_value_is_one_line_and_changes_nothing(kiosk, arguments, cause):
    result = kiosk(*arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert kiosk("log", "--json").out == "[]\n"
