"""The sandbox's directory, VPN, apps, devices and training."""

import secrets

from pydantic import SecretStr

from deskhand.connectors.sandbox.accounts import SandboxAccounts
from deskhand.connectors.sandbox.company import Account, Sandboxed, in_days
from deskhand.domain.people import (
    Device,
    DiskKey,
    Employee,
    Entitlement,
    Readings,
    Recovery,
    ResetSecret,
    TrainingStatus,
    VpnGateway,
)
from deskhand.store.table import Key, Record

GATEWAY = Key("gateway")


class GatewayState(Record):
    up: bool = True


class SandboxDirectory(SandboxAccounts):
    def find(self, email: str) -> Employee | None:
        account = self.account(email.strip().lower())
        return account.person if account else None

    def recovery(self, person: Employee) -> Recovery:
        return self.known(person).recovery

    def issue_reset(self, person: Employee) -> ResetSecret:
        self.unlock(person)
        link = f"https://login.abc.example/MOCK/reset/{secrets.token_urlsafe(24)}"
        return ResetSecret(kind="link", value=SecretStr(link))

    def unlock(self, person: Employee) -> None:
        def edit(account: Account) -> None:
            if account.person.status == "locked":
                account.person = account.person.model_copy(update={"status": "active"})

        self.edit(person, edit)

    def check_group(self, group: str) -> None:
        """The sandbox has every group."""

    def add_to_group(self, person: Employee, group: str) -> None:
        self._set_membership(person, group, member=True)

    def remove_from_group(self, person: Employee, group: str) -> None:
        self._set_membership(person, group, member=False)

    def _set_membership(self, person: Employee, group: str, *, member: bool) -> None:
        def edit(account: Account) -> None:
            groups = account.person.groups | {group} if member else account.person.groups - {group}
            account.person = account.person.model_copy(update={"groups": groups})

        self.edit(person, edit)


class SandboxVpn(Sandboxed):
    def certificate(self, person: Employee) -> Entitlement:
        return self.known(person).vpn

    def renew(self, person: Employee, days: int) -> Entitlement:
        renewed = Entitlement(state="active", expires=in_days(days))
        self.edit(person, lambda account: setattr(account, "vpn", renewed))
        return renewed

    def gateway(self) -> VpnGateway:
        state = self.table.get(GatewayState, GATEWAY) or GatewayState()
        return VpnGateway(name="MOCK vpn.abc.example", up=state.up)


class SandboxAppAccess(Sandboxed):
    """The group app-NAME gives an app, unless the app's own record says otherwise."""

    def status(self, person: Employee, app: str) -> Entitlement:
        account = self.known(person)
        member = f"app-{'-'.join(app.lower().split())}" in account.person.groups
        return account.apps.get(app, Entitlement(state="active" if member else "never_granted"))

    def restore(self, person: Employee, app: str, days: int) -> Entitlement:
        restored = Entitlement(state="active", expires=in_days(days))
        self.edit(person, lambda account: account.apps.update({app: restored}))
        return restored

    def unlock_app(self, person: Employee, app: str) -> None:
        self.edit(person, lambda account: account.locked_in.discard(app))


class SandboxDevices(Sandboxed):
    def device(self, person: Employee) -> Device | None:
        account = self.account(person.email)
        return account.device if account else None

    def readings(self, person: Employee) -> Readings | None:
        account = self.account(person.email)
        return account.readings if account else None

    def disk_keys(self, person: Employee) -> list[DiskKey]:
        device = self.device(person)
        return [DiskKey(id=f"MOCK-{person.id}", device=device.name)] if device else []

    def reveal(self, key: DiskKey) -> SecretStr:
        return SecretStr("-".join(f"{11 * secrets.randbelow(65536):06}" for _ in range(8)))


class SandboxTraining(Sandboxed):
    def status(self, person: Employee, course: str) -> TrainingStatus:
        account = self.account(person.email)
        courses = account.courses.items() if account else ()
        completed = {name.casefold(): done for name, done in courses}.get(course.casefold())
        return "unknown" if completed is None else "completed" if completed else "not_completed"
