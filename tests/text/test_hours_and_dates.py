from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.domain.errors import KioskError
from kiosk.text.dates import DateOrder, moment_text, parse_date, parse_moment
from kiosk.text.hours import covers, parse_hours

BERLIN = ZoneInfo("Europe/Berlin")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).astimezone(BERLIN)


@pytest.mark.parametrize(
    "typed",
    [
        "Mon-Fri 8-17:30",
        "monday \u2013 friday 08.00 to 17.30;",
        "mo,tu,we-fr: 8am-5:30pm",
        "MON-THU 8:00-17:30\nfri 8h00-17h30",
    ],
)
def test_hours_are_read_as_people_write_them(typed):
    assert parse_hours(typed) == parse_hours("mon-fri 08:00-17:30")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "no hours"),
        ("8:00-17:00", "not days and then times"),
        ("mon 8-12, tue 9-12", "put ';'"),
        *((f"mon {hours}", "the day or the night") for hours in ("9-5", "1-5pm", "1pm-5", "12:30-5", "2-6")),
        ("mon 8:00-8:00", "no length"),
        ("mon 8:00-25:00", "not a time of day"),
        ("montag 8-12", "not a day"),
    ],
)
def test_hours_that_are_wrong_or_could_mean_two_things_say_so(typed, cause):
    with pytest.raises(KioskError, match=cause):
        parse_hours(typed)


def test_a_night_belongs_to_the_day_that_it_starts_on_holidays_included():
    # Friday 1 January 2027, in winter time: an hour ahead of UTC.
    moments = [at(f"2027-01-{day}") for day in ("01 20:59", "01 21:00", "02 04:59", "02 05:00", "02 21:30")]
    assert [covers("fri 22:00-6:00", moment, ()) for moment in moments] == [False, True, True, False, False]
    assert not any(covers("fri 22:00-6:00", moment, [date(2027, 1, 1)]) for moment in moments)
    assert covers("fri 22:00-6:00", moments[2], [date(2027, 1, 2)])
    assert covers("holiday 22:00-6:00", moments[2], [date(2027, 1, 1)])


@pytest.mark.parametrize(("saturday", "hours"), [("2027-03-27", 7), ("2027-06-05", 8), ("2027-10-30", 9)])
def test_a_night_in_which_the_clocks_change_is_as_long_as_the_wall_says(saturday, hours):
    noon = datetime.fromisoformat(f"{saturday} 12:00Z")
    minutes = (noon + timedelta(minutes=step) for step in range(24 * 60))
    assert sum(covers("sat 22:00-06:00", minute.astimezone(BERLIN), ()) for minute in minutes) == 60 * hours


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.timezones()), st.booleans())  # noqa: DTZ001
def test_day_and_night_together_cover_every_moment_once(moment, holiday):
    holidays = [moment.date()] * holiday
    assert covers("daily 7:30-19:00", moment, holidays) != covers("daily 19:00-07:30", moment, holidays)


@given(st.dates(date(2000, 1, 1), date(2068, 12, 31)))
def test_a_date_comes_back_however_it_is_spelt(day):
    spellings = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%d 00:00:00", "%Y%m%d", "%a %d-%b-%Y")
    assert {parse_date(f"{day:{spelling}}") for spelling in spellings} == {day}
    assert parse_date(f"{day:%d.%m.%y}", DateOrder.DMY) == parse_date(f"{day:%m/%d/%Y}", DateOrder.MDY) == day


@pytest.mark.parametrize(
    "typed", ["01/02/2027", "March 2027", "2027", "31 Jan", "2027-02-30", "soon", "12", "27-01-31", "31.12.99"]
)
def test_a_date_is_never_guessed(typed):
    with pytest.raises(KioskError):
        parse_date(typed)


@given(st.dates(date(2000, 1, 1), date(2068, 12, 31)), st.times())
def test_a_time_of_day_comes_back_however_it_is_spelt(day, exact):
    assert parse_moment(moment_text(day, exact)) == (day, exact)
    moment = datetime.combine(day, time(exact.hour, exact.minute))
    spellings = ("%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M:%S", "%B %d, %Y at %I:%M %p", "%d %b %Y, %I:%M%p")
    assert {parse_moment(f"{moment:{spelling}}", DateOrder.DMY) for spelling in spellings} == {(day, moment.time())}


def test_the_fraction_of_a_spreadsheets_day_is_a_time():
    assert parse_moment("46391.791667") == (date(2027, 1, 4), time(19))
    assert parse_moment("46391,0") == (date(2027, 1, 4), None)


@pytest.mark.parametrize("day", ["2027-01-24", "24.01.2027", "24 Jan 2027", "46411"])
@pytest.mark.parametrize(
    "rest",
    [
        " 19:00",
        " 19",
        " 19h",
        " 7pm",
        "T1900",
        " 00:00 EST",
        " 00:00+01:00",
        " or so",
        "..",
        " -",
        " and",
        "..2027-01-28",
    ],
)
def test_nothing_after_a_date_is_dropped(day, rest):
    with pytest.raises(KioskError):
        parse_date(day + rest)
