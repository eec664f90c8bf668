import pytest

from tests.store.test_store import run_sql


def reports(kiosk):
    return kiosk("site", "status"), kiosk("doctor", "--camera", "97", "--microphone", "None Such")


def test_no_page_that_is_in_use_can_be_zeroed_unreported(kiosk, site, home):
    with site.store.copy._engine.connect() as connection:
        connection.exec_driver_sql("VACUUM")  # so that no page is free
    file, size = home / "kiosk.db", 4096
    whole = file.read_bytes()
    assert kiosk("site", "status").out == "All is well.\n"
    pages = len(whole) // size
    for page in (*range(25), *range(25, pages, 15), pages - 1):
        file.write_bytes(whole[: page * size] + bytes(size) + whole[(page + 1) * size :])
        status = kiosk("site", "status")
        assert (status.status != 0, "All is well" in status.out) == (True, False), page


@pytest.mark.parametrize(
    ("spoiling", "words"),
    [
        ("UPDATE records SET sealed = zeroblob(99) WHERE kind = 'features'", "features of member 1 cannot be read"),
        ("UPDATE records SET sealed = 7 WHERE kind = 'pin'", "pin of member 1 cannot be read"),
        ("INSERT INTO local VALUES ('anchor', x'00')", "local 'anchor' cannot be read"),
        ("DELETE FROM events WHERE id = (SELECT max(id) FROM events)", "log does not end with"),
        ("DELETE FROM events WHERE id = 1", "event 2 follows event 0"),
        ("UPDATE site SET chain = NULL", "its two ends"),
    ],
)
def test_the_status_and_the_doctor_name_what_cannot_be_read(kiosk, site, spoiling, words):
    run_sql(site.store.copy, spoiling)
    status, doctor = reports(kiosk)
    assert (status.status, words in status.out) == (1, True)
    assert any(line.startswith("FAULT  store") and words in line for line in doctor.out.splitlines())
