import attrs
import pytest

from pillion.base.structuring import StrictConverter, StructureError


@attrs.define
class Server:
    command: list[str]


@attrs.define
class Settings:
    checks: dict[str, list[str]] = attrs.Factory(dict)
    servers: dict[str, Server] = attrs.Factory(dict)


@pytest.mark.parametrize(
    ("data", "field"),
    [({"checks": {"test": "pytest"}}, "`checks.test`"), ({"servers": {"ty": {"command": 1}}}, "`servers.ty.command`")],
)
def test_an_error_in_a_table_names_its_key(data, field):
    with pytest.raises(StructureError, match=field):
        StrictConverter().structure(data, Settings)
