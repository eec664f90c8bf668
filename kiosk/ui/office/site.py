"""The page of the site as a whole: its policy, its backups and key, and its operators."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

from kiosk.admin import listings, operators, rules
from kiosk.admin.listings import Row
from kiosk.domain.access import Role
from kiosk.store import custody, sharing
from kiosk.store.backup import back_up
from kiosk.store.directory import Directory
from kiosk.store.site import Site
from kiosk.store.transaction import POLICY
from kiosk.text.changes import parse_policy_changes
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Input, Values
from kiosk.ui.office.panel import Action, Edit, Panel
from kiosk.ui.office.people import path_of
from kiosk.ui.passwords import confirmed, recovery_words, twice

_POLICY = {
    "log_days": "Days to keep the log",
    "erase_after_days": "Days from expiry to erasure",
    "backup_days": "Days until a backup is overdue",
    "offline_hours": "Hours that a door works cut off",
    "silent_minutes": "Minutes until a door is silent",
    "idle_minutes": "Idle minutes until sign-out",
}
_ADDRESS = Field("address", "Address", hint="postgresql://user@host/database")
_DATABASE_PASSWORD = Field("password", "Its password", input=Input.SECRET)


def site_panels(backend: Backend) -> list[Panel]:
    site, store = backend.site, backend.site.store

    def backup(_: Values, values: Values) -> str:
        warning = back_up(store, site.settings, path_of(values), confirmed(values), backend.actor)
        return f"Written. To bring it back, run: kiosk restore FILE\n\n{warning}".rstrip()

    def join(_: Values, values: Values) -> str:
        url = sharing.parse_url(values["address"], values["password"])
        role, for_everyone = Role(values["role"]), values["for_everyone"] == "yes"
        door = sharing.join_site(store, url, values["secret"], values["name"], role, backend.actor, for_everyone)
        return "\n".join(sharing.describe_joining(store, door))

    def set_password(row: Values, values: Values) -> str:
        password = confirmed(values)
        with backend.staying_signed_in(row["name"], password):
            return recovery_words(operators.set_password(store, backend.actor, row["name"], password))

    whole: list[Action | Edit] = [
        Edit(
            "Policy",
            lambda _, changes, precondition: rules.set_policy(
                store, backend.actor, parse_policy_changes(changes), precondition
            ),
            lambda directory, _: _policy_fields(directory),
            "The same at every door.",
        ),
        Action(
            "Back up",
            backup,
            lambda _: [
                Field("file", "File", f"~/kiosk-{datetime.now(UTC):%Y-%m-%d}.backup", input=Input.FILE_TO_WRITE),
                *twice("Passphrase"),
            ],
            "One encrypted file, with the key. Nothing opens it without the passphrase.",
        ),
        Action(
            "Change key",
            lambda *_: custody.rotate_key(store, backend.actor),
            about="Everything is encrypted under a new key.",
        ),
        Action(
            "Move key",
            lambda _, values: custody.move_key(store, values["place"], backend.actor),
            lambda _: [Field("place", "To", "keyring", "keyring, or a file")],
        ),
        Action(
            "Share",
            lambda _, values: sharing.move_site(
                store, sharing.parse_url(values["address"], values["password"]), confirmed(values), backend.actor
            ),
            lambda _: [_ADDRESS, _DATABASE_PASSWORD, *twice("Passphrase for joining")],
            "Move the site to an empty PostgreSQL database, so that other doors can join it.",
        ),
        Action(
            "Join",
            join,
            lambda _: [
                _ADDRESS,
                _DATABASE_PASSWORD,
                twice("Passphrase for joining")[0],
                Field("name", "This machine's name"),
                Field("role", "Role", choices=[Role.DOOR, Role.DESK]),
                Field("for_everyone", "The group everyone may use this door", input=Input.SWITCH),
            ],
            "Make this machine, which must have no members, part of a shared site. That site's operators take over.",
        ),
    ]
    staff = [
        Action(
            "Add",
            lambda _, values: recovery_words(
                operators.add_operator(store, backend.actor, values["name"], confirmed(values))[1]
            ),
            lambda _: [Field("name", "Name"), *twice("Password")],
            on_row=False,
        ),
        Action(
            "Set password",
            set_password,
            lambda _: twice("Password"),
            "For {name}.",
        ),
        Action(
            "Remove",
            lambda row, _: operators.remove_operator(store, backend.actor, row["name"]),
            about="The operator {name}.",
        ),
    ]
    return [
        Panel(backend, "Site", _facts, [replace(action, on_row=False) for action in whole]),
        Panel(backend, "Operators", listings.operators, staff),
    ]


def _policy_fields(site: Directory) -> list[Field]:
    """The policy's form. For a damaged policy the fields are empty, and all must be filled in."""
    if site.is_damaged(POLICY):
        return [Field(name, label) for name, label in _POLICY.items()]
    return [Field(name, _POLICY[name], f"{value:g}") for name, value in asdict(site.policy).items()]


def _facts(site: Site) -> list[Row]:
    facts = {
        "Database": site.store.database_name,
        "Key": site.store.key_place,
        **{field.label: field.value or "damaged" for field in _policy_fields(site.store.directory())},
    }
    return [{"what": what, "value": value} for what, value in facts.items()]
