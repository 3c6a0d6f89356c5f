import inspect

from deskhand.ports import connectors
from deskhand.sandbox.drill import witness

READS = {
    *("checks", "find", "recovery", "check_group", "search", "members", "reach_of", "recognises"),
    *("get", "owned_by", "created_between", "history", "comments", "certificate", "gateway"),
    *("status", "device", "readings", "disk_keys"),
}


def test_every_method_of_a_port_is_a_known_read_or_is_witnessed():
    """A write that it did not note would be one that no scenario could find."""
    ports = [
        port
        for port in vars(connectors).values()
        if inspect.isclass(port) and connectors.Connector in port.__mro__
    ]
    methods = {name for port in ports for name, _ in inspect.getmembers(port, inspect.isfunction)}

    assert {name for name in methods if name[0] != "_"} - READS == {"send", *witness._WRITES}
