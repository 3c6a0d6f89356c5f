"""A Microsoft tenant: sign-in, and Graph for Entra, Intune and Outlook."""

import re
import secrets
from urllib.parse import urlencode

import jwt

from tests.doubles import vendor_queries, vendor_specs
from tests.doubles.server import Response, route
from tests.doubles.vendors import DirectoryVendor, days_ago, iso

USER = "/v1.0/users/{user}"
ROLES = "/v1.0/roleManagement/directory"
TOKEN = jwt.encode({"roles": ["Mail.Send"]}, "a key of the double's, long enough for HS256")
SENDER = "helpdesk@abc.example"


def refusal(status, code, message=""):
    return Response(status, {"error": {"code": code, "message": message or code}})


def clause(name, operator, value):
    compare = {"eq": str.__eq__, "ge": str.__ge__, "le": str.__le__}[operator]
    return lambda item: compare(str(item[name]).lower(), value.lower())


class Entra(DirectoryVendor):
    def __init__(self):
        super().__init__()
        self.environment = {"MICROSOFT_CLIENT_SECRET": "graph-secret"}
        app = {"tenant_id": "t1", "client_id": "c1", "graph_url": self.url, "login_url": self.url}
        self.settings = {"directory": "entra", "microsoft": app}
        self.outlook_settings = {"mail": "outlook", "outlook": {"sender": SENDER}}
        self.teams = set()  # names of groups that are not security groups
        self.eligible = set()  # addresses of people who can activate a role
        self.has_p2 = True
        self.log_days = 30
        self.passes_enabled = True
        self.anybody_makes_groups = False
        self.federated_domains = set()
        self.sign_in_names = {}  # by address, where the two differ
        self.devices = []
        self.sent = []

    def new_id(self, number):
        return f"00000000-0000-0000-0000-{number:012}"

    def add_device(self, email, name, system, seen=0, **details):
        record = {"deviceName": name, "operatingSystem": system, "userPrincipalName": email}
        record |= {"lastSyncDateTime": iso(days_ago(seen)), "complianceState": "unknown"}
        record |= {"totalStorageSpaceInBytes": 0, "freeStorageSpaceInBytes": 0, "id": name}
        self.devices.append(record | details)

    def admit(self, request):
        if (
            request.path.startswith("/v1.0")
            and request.headers["Authorization"] != f"Bearer {TOKEN}"
        ):
            raise refusal(401, "InvalidAuthenticationToken")
        if any(part in request.path for part in self.forbidden):
            raise refusal(403, "Authorization_RequestDenied", "Insufficient privileges.")

    def known(self, user):
        if not (person := self.person(user)):
            raise refusal(404, "Request_ResourceNotFound")
        return person

    def shown(self, person):
        return {
            "id": person.id,
            "displayName": person.name,
            "mail": person.email,
            "userPrincipalName": self.sign_in_names.get(person.email, person.email),
            "accountEnabled": person.status != "inactive",
            "userType": "Guest" if person.status == "guest" else "Member",
            "proxyAddresses": [f"SMTP:{person.email}", "smtp:alias@abc-mail.example"],
            "onPremisesSyncEnabled": person.federated or None,
            "createdDateTime": iso(days_ago(900)),
        }

    def selected(self, request, kind, item):
        if "$select" not in request.query:
            return item
        names = request.query["$select"].split(",")
        vendor_specs.check_graph_properties(kind, names)
        return {k: v for k, v in item.items() if k in (*names, "@odata.type", "manager")}

    def listing(self, request, items, kind=None):
        query = request.query
        if where := query.get("$filter"):
            where = re.sub(r"targetResources/any\(t:t/id (eq '[\w-]+')\)", r"target \1", where)
            try:
                items = list(filter(vendor_queries.parse(where, clause, single_quotes=True), items))
            except vendor_queries.QueryError as error:
                raise refusal(400, "BadRequest", "Invalid filter clause") from error
        start = int(query.get("$skiptoken", 0))
        end = start + min(self.page_size, int(query.get("$top", 100)))
        following = f"{self.url}{request.path}?{urlencode(query | {'$skiptoken': end})}"
        link = {"@odata.nextLink": following} if end < len(items) else {}
        return {"value": [self.selected(request, kind, item) for item in items[start:end]], **link}

    def group(self, group_id):
        name = self.groups[group_id]
        details = {"displayName": name, "securityEnabled": name not in self.teams}
        details |= {"isAssignableToRole": None}
        hidden = dict.fromkeys(details) if "/groups" in self.forbidden else {}
        return {"@odata.type": "#microsoft.graph.group", "id": group_id} | details | hidden

    @route("POST", "/t1/oauth2/v2.0/token")
    def token(self, request):
        expected = {"grant_type": "client_credentials", "scope": f"{self.url}/.default"}
        expected |= {"client_id": "c1", "client_secret": "graph-secret"}
        if request.form != expected or not self.credentials_valid:
            raise Response(401, {"error": "invalid_client", "error_description": "AADSTS7000215"})
        return {"token_type": "Bearer", "expires_in": 3599, "access_token": TOKEN}

    @route("GET", "/v1.0/users")
    def users(self, request):
        users = [self.shown(person) for person in self.people]
        for user, person in zip(users, self.people, strict=True):
            if person.manager and request.query.get("$expand", "").startswith("manager"):
                user["manager"] = {"mail": person.manager, "userPrincipalName": person.manager}
        return self.listing(request, users, "user")

    @route("GET", USER)
    def user(self, request, user):
        return self.selected(request, "user", self.shown(self.known(user)))

    @route("GET", USER + "/transitiveMemberOf")
    def member_of(self, request, user):
        person = self.known(user)
        items = [self.group(key) for key, name in self.groups.items() if name in person.groups]
        if person.admin:
            items.append({"@odata.type": "#microsoft.graph.directoryRole", "id": "role1"})
        return self.listing(request, items, "group")

    @route("GET", USER + "/authentication/phoneMethods")
    def phones(self, request, user):
        office = [{"phoneType": "office", "phoneNumber": "+1 2025550199"}]
        number = self.known(user).phone
        mobile = number and {"phoneType": "mobile", "phoneNumber": f"{number[:2]} {number[2:]}"}
        return {"value": office + ([mobile] if mobile else [])}

    @route("GET", USER + "/authentication/emailMethods")
    def addresses(self, request, user):
        address = self.known(user).recovery_email
        return {"value": [{"emailAddress": address}] if address else []}

    @route("POST", USER + "/authentication/temporaryAccessPassMethods")
    def issue_pass(self, request, user):
        vendor_specs.check_graph_properties("temporaryAccessPassAuthenticationMethod", request.json)
        if not (self.passes_enabled and 60 <= request.json["lifetimeInMinutes"] <= 480):
            raise refusal(400, "badRequest", "The policy does not allow this pass.")
        assert request.json["isUsableOnce"] is True
        self.resets.append((self.known(user).email, secrets.token_hex(6)))
        return Response(201, {"temporaryAccessPass": self.resets[-1][1]})

    @route("GET", "/v1.0/domains")
    def domains(self, request):
        return {"value": [self.domain(request, "abc.example")]}

    @route("GET", "/v1.0/domains/{name}")
    def domain(self, request, name):
        return {"authenticationType": "Federated" if name in self.federated_domains else "Managed"}

    @route("GET", f"{ROLES}/roleAssignments")
    def assignments(self, request):
        return self.listing(request, [{"principalId": p.id} for p in self.people if p.admin])

    @route("GET", f"{ROLES}/roleEligibilityScheduleInstances")
    def eligibility(self, request):
        if not self.has_p2:
            raise refusal(400, "AadPremiumLicenseRequired")
        return self.listing(request, [{"principalId": self.known(e).id} for e in self.eligible])

    @route("GET", "/v1.0/auditLogs/directoryAudits")
    def audit(self, request):
        events = [("tenant", days_ago(day), "Core Directory", "") for day in (1, 20)]
        methods = "Authentication Methods"
        events += [(p.id, p.contacts_changed, methods, "Registered a phone") for p in self.people]
        reason = "Admin registered temporary access pass method for user"
        events += [(self.known(email).id, days_ago(0), methods, reason) for email, _ in self.resets]
        entries = [
            {"target": target, "targetResources": [{"id": target, "modifiedProperties": []}]}
            | {"activityDateTime": iso(at), "loggedByService": service, "resultReason": why}
            for target, at, service, why in events
            if at >= days_ago(self.log_days)
        ]
        return self.listing(request, entries)

    @route("GET", "/v1.0/policies/authorizationPolicy")
    def authorization_policy(self, request):
        allowed = {"allowedToCreateSecurityGroups": self.anybody_makes_groups}
        return {"defaultUserRolePermissions": allowed}

    @route("GET", "/v1.0/policies/authenticationMethodsPolicy/{_:path}")
    def pass_policy(self, request, _):
        state = "enabled" if self.passes_enabled else "disabled"
        return {"state": state, "minimumLifetimeInMinutes": 60, "maximumLifetimeInMinutes": 480}

    @route("GET", "/v1.0/groups")
    def group_list(self, request):
        return self.listing(request, [self.group(key) for key in self.groups], "group")

    @route("POST", "/v1.0/groups/{group}/members/$ref")
    def join(self, request, group):
        person = self.known(
            request.json["@odata.id"].removeprefix(f"{self.url}/v1.0/directoryObjects/")
        )
        if self.groups[group] in person.groups:
            message = "One or more added object references already exist for 'members'."
            raise refusal(400, "Request_BadRequest", message)
        person.groups.add(self.groups[group])
        return Response(204)

    @route("DELETE", "/v1.0/groups/{group}/members/{user}/$ref")
    def leave(self, request, group, user):
        if self.groups[group] not in self.known(user).groups:
            raise refusal(404, "Request_ResourceNotFound")
        self.known(user).groups.remove(self.groups[group])
        return Response(204)

    @route("GET", "/v1.0/deviceManagement/managedDevices")
    def managed_devices(self, request):
        assert "$select" in request.query, "the whole record holds a bypass code"
        request.query.pop("$filter", None)  # Intune ignores some filters
        return self.listing(request, self.devices, "managedDevice")

    @route("POST", USER + "/sendMail")
    def send_mail(self, request, user):
        message = request.json["message"]
        vendor_specs.check_graph_properties("message", message)
        vendor_specs.check_graph_properties("itemBody", message["body"])
        (recipient,) = message["toRecipients"]
        if user != SENDER or "@" not in (to := recipient["emailAddress"]["address"]):
            raise refusal(400, "ErrorInvalidRecipients")
        kept = request.json.get("saveToSentItems", True)
        self.sent.append(
            {
                "to": to,
                "subject": message["subject"],
                "text": message["body"]["content"],
                "kept": kept,
            }
        )
        return Response(202)
