"""A Microsoft tenant: sign-in, and Graph for Entra, Intune and Outlook."""

import re
import time
from urllib.parse import urlencode

import jwt

from tests.doubles import vendor_queries, vendor_specs
from tests.doubles.server import Response, route
from tests.doubles.vendors import DirectoryVendor, days_ago, iso

USER = "/v1.0/users/{user}"
ROLES = "/v1.0/roleManagement/directory"
KEYS = "/v1.0/informationProtection/bitlocker/recoveryKeys"
USER_ADMINISTRATOR = "fe930be7-5e62-47db-91af-98c3a49a38b1"
PERMISSIONS = ["Mail.Send", "User-PasswordProfile.ReadWrite.All", "User.RevokeSessions.All"]
PERMISSIONS += ["UserAuthenticationMethod.ReadWrite.All", "User.EnableDisableAccount.All"]
PERMISSIONS += ["BitlockerKey.Read.All"]
TOKEN = jwt.encode({"roles": PERMISSIONS, "oid": "app"}, "the double's key, long enough for HS256")
THROTTLED = ("/auditLogs/", "/authentication/")  # each to five calls in ten seconds
SENDER = "helpdesk@abc.example"


def refusal(status, code, message=""):
    return Response(status, {"error": {"code": code, "message": message or code}})


def clause(name, operator, value):
    compare = {"eq": str.__eq__, "ge": str.__ge__, "le": str.__le__, "sw": str.startswith}
    return lambda item: compare[operator](str(item[name]).lower(), value.lower())


class Entra(DirectoryVendor):
    def __init__(self):
        super().__init__()
        self.environment = {"MICROSOFT_CLIENT_SECRET": "graph-secret"}
        app = {"tenant_id": "t1", "client_id": "c1", "graph_url": self.url, "login_url": self.url}
        self.settings = {"directory": "entra", "microsoft": app}
        self.outlook_settings = {"mail": "outlook", "outlook": {"sender": SENDER}}
        self.is_user_administrator = True  # the app
        self.eligible_for_a_group = set()  # addresses
        self.activities = []  # an address, and what the audit log shows for it just now
        self.throttle_seconds = 10
        self._served = {part: [] for part in THROTTLED}
        self.eligible = set()  # addresses of people who can activate a role
        self.has_p2 = True
        self.log_days = 30
        self.federated_domains = set()
        self.sign_in_names = {}  # by address, where the two differ
        self.devices = []
        self.disk_keys = {}  # by Entra's id of the device
        self.nested = {}  # the name of a group, and of the one that it belongs to
        self.sent = []
        self._deleted = set()  # sign-in methods, by user and id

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
        for part, served in self._served.items():
            if part in request.path:
                if sum(time.monotonic() - at < self.throttle_seconds for at in served) >= 5:
                    raise refusal(429, "TooManyRequests")  # Retry-After may be missing
                served.append(time.monotonic())

    def known(self, user):
        if not (person := self.person(user)):
            raise refusal(404, "Request_ResourceNotFound")
        return person

    def shown(self, person):
        return {
            "id": person.id,
            "displayName": person.name,
            "givenName": person.name.partition(" ")[0],
            "surname": person.name.partition(" ")[2],
            "mail": person.email,
            "userPrincipalName": self.sign_in_names.get(person.email, person.email),
            "accountEnabled": person.status != "inactive",
            "userType": "Guest" if person.status == "guest" else "Member",
            "proxyAddresses": [f"SMTP:{person.email}", "smtp:alias@abc-mail.example"],
            "onPremisesSyncEnabled": person.federated or None,
            "createdDateTime": iso(days_ago(900)),
            **dict.fromkeys(("country", "usageLocation", "employeeHireDate")),
            **person.profile,
        }

    def selected(self, request, kind, item):
        if "$select" not in request.query:
            return item
        names = request.query["$select"].split(",")
        vendor_specs.check_graph_properties(kind, names)
        return {k: v for k, v in item.items() if k in (*names, "@odata.type", "manager", "owners")}

    def listing(self, request, items, kind=None, page_size=None):
        query = request.query
        if where := query.get("$filter"):
            if where.count(" or ") >= 15:
                raise refusal(400, "Request_UnsupportedQuery", "Too many child clauses")
            where = re.sub(r"targetResources/any\(t:t/id (eq '[\w-]+')\)", r"target \1", where)
            where = re.sub(r"startswith\((\w+),('(?:[^']|'')*')\)", r"\1 sw \2", where)
            try:
                items = list(filter(vendor_queries.parse(where, clause, single_quotes=True), items))
            except vendor_queries.QueryError as error:
                raise refusal(400, "BadRequest", "Invalid filter clause") from error
        start = int(query.get("$skiptoken", 0))
        end = start + min(page_size or self.page_size, int(query.get("$top", 100)))
        following = f"{self.url}{request.path}?{urlencode(query | {'$skiptoken': end})}"
        link = {"@odata.nextLink": following} if end < len(items) else {}
        return {"value": [self.selected(request, kind, item) for item in items[start:end]], **link}

    def group(self, group_id):
        name = self.groups[group_id]
        details = {"displayName": name, "securityEnabled": True, "mailEnabled": False}
        details |= {"groupTypes": [], "isAssignableToRole": None, "onPremisesSyncEnabled": None}
        details |= {k: v for k, v in self.traits[group_id].items() if k != "owners"}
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
        items = [self.group(key) for key in self.groups_with(person)]
        if person.admin:
            items.append({"@odata.type": "#microsoft.graph.directoryRole", "id": "role1"})
        return self.listing(request, items, "group")

    @route("GET", USER + "/authentication/methods")
    def methods(self, request, user):
        person = self.known(user)
        methods = [("password", {"createdDateTime": iso(days_ago(0))})]
        methods.append(("phone", {"phoneType": "office", "phoneNumber": "+1 2025550199"}))
        if number := person.phone:
            spaced = f"{number[:2]} {number[2:]}"
            methods.append(("phone", {"phoneType": "mobile", "phoneNumber": spaced}))
        if person.recovery_email:
            methods.append(("email", {"emailAddress": person.recovery_email}))
        methods += [(name, {}) for name in sorted(person.factors)]
        kind = "#microsoft.graph.{}AuthenticationMethod".format
        listed = [
            {"@odata.type": kind(name), "id": fields.get("phoneType", name), **fields}
            for name, fields in methods
        ]
        return {"value": [each for each in listed if (user, each["id"]) not in self._deleted]}

    @route("DELETE", USER + "/authentication/{collection}/{method}")
    def delete_method(self, request, user, collection, method):
        """The mobile is the default method, which can only go last."""
        person, phone = self.known(user), method in ("office", "mobile")
        assert collection == f"{'phone' if phone else method}Methods"
        if (user, method) in self._deleted:
            raise refusal(404, "resourceNotFound")
        if method == "mobile" and person.factors:
            raise refusal(400, "badRequest", "The default method cannot be deleted.")
        self._deleted.add((user, method))
        person.factors.discard(method)
        person.phone = None if method == "mobile" else person.phone
        return Response(204)

    @route("PATCH", USER)
    def update(self, request, user):
        if request.json != {"accountEnabled": False}:
            return self.set_password(request, user)
        if (person := self.known(user)).admin:
            raise refusal(403, "Authorization_RequestDenied", "Insufficient privileges.")
        person.status = "inactive"
        return Response(204)

    def set_password(self, request, user):
        person, profile = self.known(user), request.json["passwordProfile"]
        vendor_specs.check_graph_properties("passwordProfile", profile)
        if person.admin or not self.is_user_administrator:
            raise refusal(403, "Authorization_RequestDenied", "Insufficient privileges.")
        kinds = sum(
            bool(re.search(k, profile["password"])) for k in ("[a-z]", "[A-Z]", r"\d", r"\W")
        )
        if kinds < 3 or len(profile["password"]) < 8:
            raise refusal(400, "Request_BadRequest", "The password is not complex enough.")
        assert profile["forceChangePasswordNextSignIn"] is True
        self.resets.append((person.email, profile["password"]))
        return Response(204)

    @route("POST", USER + "/revokeSignInSessions")
    def sign_out(self, request, user):
        self.signed_out.append(self.known(user).email)
        return {"value": True}

    @route("GET", "/v1.0/domains")
    def domains(self, request):
        return {"value": [self.domain(request, "abc.example")]}

    @route("GET", "/v1.0/domains/{name}")
    def domain(self, request, name):
        return {"authenticationType": "Federated" if name in self.federated_domains else "Managed"}

    @route("GET", f"{ROLES}/roleAssignments")
    def assignments(self, request):
        held = [{"principalId": p.id, "roleDefinitionId": "role1"} for p in self.people if p.admin]
        ours = {"principalId": "app", "roleDefinitionId": USER_ADMINISTRATOR}
        return self.listing(request, held + [ours] * self.is_user_administrator)

    @route("GET", "/v1.0/identityGovernance/privilegedAccess/group/eligibilityScheduleInstances")
    def group_eligibility(self, request):
        if not self.has_p2:
            raise refusal(400, "AadPremiumLicenseRequired")
        if "$filter" not in request.query:
            raise refusal(400, "MissingParameters", "GroupId or PrincipalId is missing.")
        people = map(self.known, self.eligible_for_a_group)
        return self.listing(request, [{"principalId": person.id} for person in people])

    @route("GET", f"{ROLES}/roleEligibilityScheduleInstances")
    def eligibility(self, request):
        if not self.has_p2:
            raise refusal(400, "AadPremiumLicenseRequired")
        return self.listing(request, [{"principalId": self.known(e).id} for e in self.eligible])

    @route("GET", "/v1.0/auditLogs/directoryAudits")
    def audit(self, request):
        core, methods, today = "Core Directory", "Authentication Methods", days_ago(0)
        events = [("tenant", days_ago(day), core, "Update policy") for day in (1, 20)]
        registered = "User registered security info"
        events += [(p.id, p.contacts_changed, methods, registered) for p in self.people]
        events += [(self.known(e).id, today, core, "Reset user password") for e, _ in self.resets]
        events += [(self.known(e).id, today, methods, what) for e, what in self.activities]
        entries = [
            {"target": target, "targetResources": [{"id": target, "modifiedProperties": []}]}
            | {"activityDateTime": iso(at), "loggedByService": service, "activityDisplayName": what}
            for target, at, service, what in events
            if at >= days_ago(self.log_days)
        ]
        return self.listing(request, entries, page_size=100)

    @route("GET", "/v1.0/groups")
    def group_list(self, request):
        groups = [self.group(key) for key in self.groups]
        if request.query.get("$expand", "").startswith("owners"):
            for group in groups:
                group["owners"] = [
                    {"id": who} for who in self.traits[group["id"]].get("owners", [])
                ]
        return self.listing(request, groups, "group")

    @route("GET", "/v1.0/groups/{group}")
    def one_group(self, request, group):
        return self.selected(request, "group", self.group(group))

    @route("GET", "/v1.0/groups/{group}/transitiveMembers")
    def group_members(self, request, group):
        members = [person for person in self.people if group in self.groups_with(person)]
        users = [{"@odata.type": "#microsoft.graph.user"} | self.shown(each) for each in members]
        return self.listing(request, users, "user")

    @route("GET", "/v1.0/groups/{group}/transitiveMemberOf")
    def groups_above(self, request, group):
        name = self.groups[group]
        items = [
            self.group(key) for key in self.groups if self.groups[key] == self.nested.get(name)
        ]
        if {name, self.nested.get(name)} & self.admin_groups:
            items.append({"@odata.type": "#microsoft.graph.directoryRole", "id": "role1"})
        return self.listing(request, items, "group")

    @route("GET", KEYS)
    def recovery_keys(self, request):
        assert request.headers["User-Agent"]
        keys = [{"id": f"key-{device}", "deviceId": device} for device in self.disk_keys]
        if "$skiptoken" not in request.query:  # a page may be empty, and still have a next one
            following = f"{self.url}{request.path}?{urlencode(request.query | {'$skiptoken': 0})}"
            return {"value": [], "@odata.nextLink": following}
        return self.listing(request, keys)

    @route("GET", KEYS + "/{key}")
    def recovery_key(self, request, key):
        secret = self.disk_keys[key.removeprefix("key-")]
        return {"id": key} | ({"key": secret} if request.query.get("$select") == "key" else {})

    @route("POST", "/v1.0/groups/{group}/members/$ref")
    def join(self, request, group):
        shown = self.group(group)
        of_exchange = shown["mailEnabled"] and "Unified" not in shown["groupTypes"]
        if of_exchange or shown["onPremisesSyncEnabled"]:
            raise refusal(400, "Request_BadRequest", "Cannot update this group.")
        if "DynamicMembership" in shown["groupTypes"] or shown["isAssignableToRole"]:
            raise refusal(403, "Authorization_RequestDenied", "Insufficient privileges.")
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
