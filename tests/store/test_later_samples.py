import io
import zipfile
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from kiosk.admin import learning, people
from kiosk.admin.export import export_person
from kiosk.domain.changes import Details
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from kiosk.domain.settings import Settings
from kiosk.models.networks import unit
from kiosk.store import backup, later_samples
from kiosk.store.custody import rotate_key
from kiosk.store.later_samples import LaterSample
from kiosk.store.roster import Biometrics, Learnt
from kiosk.store.site import Site
from kiosk.store.transaction import LATER_SAMPLES
from tests.damage import damage
from tests.servers import PASSPHRASE
from tests.store.test_store import run_sql


@pytest.fixture(autouse=True)
def _ada_agrees(site):
    learning.record_consent(site.store, "test", 1)


def sample(site, hours=0):
    face, voice = (unit(np.random.default_rng(hours).normal(size=size)) for size in (256, 192))
    return LaterSample(datetime.now(UTC) + timedelta(hours=hours), site.roster.find("1").enrolled_at, face, voice)


def learn(site, hours=0):
    later_samples.add(site.store, 1, added := sample(site, hours))
    return added


def held(site):
    return [sample.at for sample in later_samples.samples_of(site.store, site.roster.find("1"))]


def sealed(site):
    rows = run_sql(site.store.copy, f"SELECT sealed FROM records WHERE kind = '{LATER_SAMPLES}' AND sealed IS NOT NULL")
    return [row[0] for row in rows]


def enrol_again(site):
    enrolment = site.roster.enrolment(site.roster.find("1"))
    agreed = Biometrics.of(enrolment, Learnt(*site.roster.templates(1), b""), "I agree", "", "I also agree")
    people.enrol_again(site.store, "test", 1, agreed)


ERASURES = {
    "unlearn": lambda site: learning.unlearn(site.store, "test", 1),
    "opt out": lambda site: learning.stop(site.store, "test", 1),
    "withdraw": lambda site: people.withdraw_consent(site.store, "test", 1),
    "remove": lambda site: people.remove(site.store, "test", 1),
    "enrol again": enrol_again,
}


def test_the_latest_five_samples_are_kept_one_a_day_and_each_is_logged(site):
    offered = {hours: learn(site, hours).at for hours in (0, 23, 25, 50, 51, 75, 100, 125, 150)}
    assert held(site) == [offered[hours] for hours in (50, 75, 100, 125, 150)]
    assert [event.what for event in site.log.find(Filter((Kind.SYSTEM,), member=1), 20)] == ["learn"] * 7


@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
def test_an_erasure_leaves_no_sample_in_the_files_and_one_that_was_waiting_is_dropped(site, home, erase):
    waiting = sample(site)
    learn(site, hours=48)
    [stored] = sealed(site)
    erase(site)
    later_samples.add(site.store, 1, waiting)
    assert sealed(site) == []
    assert not any(stored[40:80] in file.read_bytes() for file in home.glob("kiosk.db*"))


def test_learning_begins_again_a_day_after_unlearning_but_not_after_opting_out(site):
    learning.unlearn(site.store, "test", 1)
    added = learn(site, hours=25)
    assert held(site) == [added.at]
    learning.stop(site.store, "test", 1)
    learn(site, hours=100)
    assert sealed(site) == []


def test_a_member_who_is_suspended_meanwhile_is_not_learnt_from(site):
    people.edit(site.store, "test", 1, Details(suspended=True))
    learn(site)
    assert held(site) == []


def test_withdrawing_ends_the_consent_to_learning_which_needs_biometrics(site):
    assert people.withdraw_consent(site.store, "test", 1).learning_consent == ""
    with pytest.raises(KioskError, match="no biometrics to learn from"):
        learning.record_consent(site.store, "test", 1)


def test_a_damaged_record_holds_nothing_and_the_next_sample_replaces_it(site):
    learn(site)
    damage(site, LATER_SAMPLES)
    assert held(site) == []
    added = learn(site, hours=1)
    assert held(site) == [added.at]


def test_samples_are_exported_and_outlast_a_change_of_key_and_a_backup(site, tmp_path):
    added = learn(site)
    before = sealed(site)
    rotate_key(site.store, "test")
    assert sealed(site) != before
    backup.back_up(site.store, site.settings, tmp_path / "backup", PASSPHRASE, "test")
    backup.restore(tmp_path / "backup", tmp_path / "restored", PASSPHRASE, False, "test")
    export_person(Site(Settings(home=tmp_path / "restored")).store, "test", 1, tmp_path / "ada.zip")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        exported = np.load(io.BytesIO(archive.read("later-samples.npz")))
        assert "I also agree" in archive.read("person.json").decode()
    assert np.array_equal(exported["0/voice"], added.voice)


def test_a_shared_sites_doors_share_samples_the_daily_limit_duress_and_erasure(site, join):
    other = join("Back door")
    added = learn(site)
    learn(other, hours=1)
    assert held(other) == [added.at]
    other.log.add(Event(Kind.ALERT, "duress", other.store.door, 1, at=datetime.now(UTC) + timedelta(hours=48)))
    other.store.sync()
    learn(site, hours=48)
    assert held(site) == [added.at]
    learning.unlearn(site.store, "test", 1)
    other.store.sync()
    assert held(other) == []
