"""What `deskhand doctor` asks of an Entra tenant."""

from deskhand.connectors.checking import FindingError, check
from deskhand.connectors.http import HttpError, odata_string
from deskhand.connectors.microsoft.entra_groups import EntraGroups
from deskhand.connectors.microsoft.graph import Graph, grant, is_unlicensed
from deskhand.domain.base import Check
from deskhand.text.paths import segment

ROLES = "/roleManagement/directory"
GROUP_ELIGIBILITY = "/identityGovernance/privilegedAccess/group/eligibilityScheduleInstances"
_TO_A_PERSON = "Until then every account recovery goes to a person."
_FOR_RESETS = ("User-PasswordProfile.ReadWrite.All", "User.RevokeSessions.All")
_USER_ADMINISTRATOR = "fe930be7-5e62-47db-91af-98c3a49a38b1"


def entra_checks(graph: Graph, groups: EntraGroups) -> list[Check]:
    def somebody() -> str:
        return str(graph.get("/users", {"$select": "id", "$top": 1})["value"][0]["id"])

    def contact_methods() -> str:
        graph.patient.get(f"/users/{segment(somebody())}/authentication/methods")
        return "Readable."

    def group_eligibility() -> str:
        try:
            graph.get(GROUP_ELIGIBILITY, {"$filter": f"principalId eq {odata_string(somebody())}"})
        except HttpError as error:
            if not is_unlicensed(error):
                raise
        return "Readable."

    def resets() -> str:
        app, missing = graph.claims(), graph.lacking(_FOR_RESETS)
        ours = {"$filter": f"principalId eq {odata_string(app['oid'])}"}
        held = graph.items(f"{ROLES}/roleAssignments", ours)
        if not any(role["roleDefinitionId"] == _USER_ADMINISTRATOR for role in held):
            missing.append("the User Administrator role")
        if missing:
            fix = "Give the app what it lacks. Until then a reset may go to a person."
            raise FindingError(f"The app lacks {' and '.join(missing)}.", fix, "warning")
        return "The app may set passwords and end sessions."

    roles = graph.permission_check(
        "roles", f"{ROLES}/roleAssignments", "RoleManagement.Read.Directory", _TO_A_PERSON
    )
    audit = "/auditLogs/directoryAudits?$top=1"
    checks = [
        graph.permission_check("users", "/users?$top=1", "User.Read.All"),
        check("Entra ID groups", groups.report, grant("GroupMember.ReadWrite.All")),
        graph.permission_check("domains", "/domains", "Domain.Read.All"),
        check(
            "Entra ID recovery contacts",
            contact_methods,
            grant("UserAuthenticationMethod.Read.All"),
        ),
        roles,
        check(
            "Entra ID privileged groups",
            group_eligibility,
            f"{grant('PrivilegedEligibilitySchedule.Read.AzureADGroup')} {_TO_A_PERSON}",
            needed=False,
        ),
        graph.permission_check("audit log", audit, "AuditLog.Read.All", _TO_A_PERSON),
        graph.token_check(
            "second factors",
            ["UserAuthenticationMethod.ReadWrite.All"],
            "Until then a second factor's reset goes to a person.",
        ),
        graph.token_check(
            "leavers",
            ["User.EnableDisableAccount.All", "User.RevokeSessions.All"],
            "Until then a leaver's suspension goes to a person.",
        ),
    ]
    if roles.result == "ok":
        fix = "Compare the app's permissions and role with the manual."
        checks.append(check("Entra ID password resets", resets, fix, needed=False))
    return checks
