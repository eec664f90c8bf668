import json

from kiosk.domain.events import Filter
from tests.media import persona
from tests.store.test_later_samples import held, learn


def test_a_member_agrees_without_enrolling_again_is_unlearnt_and_opts_out(kiosk, site):
    assert kiosk("people", "learning", "Ada").out == "Ada (member 1) has not agreed to learning.\n"
    assert "needs an enrolment with the networks" in kiosk("people", "learning", "Ada", "--consent").out
    learn(site)
    assert len(held(site)) == 1
    assert kiosk("people", "unlearn", "Ada").status == 0
    assert held(site) == []
    assert "has not agreed" in kiosk("people", "learning", "Ada", "--stop").out
    logged = [event.what for event in site.log.find(Filter(member=1), 4)]
    assert logged == ["stop learning", "unlearn", "learn", "consent to learning"]
    assert kiosk("people", "learning", "Ada", "--consent", "--stop").status == 2


def test_the_consent_to_enrol_does_not_cover_learning(kiosk, site):
    def agreed():
        return json.loads(kiosk("people", "list", "--json").out)[0]["learning_consent"]

    look = ["enroll", "Ada", *(persona("ada", n) for n in (4, 5, 6)), "--second-look", "--phrase", "--consent"]
    assert kiosk(*look, "--consent-to-learning").status == 0
    assert agreed().startswith("I also agree")
    assert "no longer learn" in kiosk(*look).err
    assert agreed() == ""
