"""From a request's JSON to a tool's attrs params, strictly."""

from typing import Any

import attrs

from ..base.errors import InvalidParams
from ..base.spelling import camel_case
from ..base.structuring import StrictConverter, StructureError
from .tools.tool import DECLARED, REQUIRED, Param, Params, Tool

_CONVERTER = StrictConverter(camel_case)


def parse_params(tool: Tool, raw: object) -> Params:
    try:
        params = _CONVERTER.structure({} if raw is None else raw, tool.params)
    except StructureError as error:
        raise InvalidParams(str(error)) from None
    return _for_its_action(tool, params) if tool.takes else params


def define_params() -> None:
    """Make every declared class an attrs class. It runs once, before the first request."""
    for cls, declared in DECLARED.items():
        fields = {name: _field(declared[name]) for name in cls.__annotations__}
        attrs.define(cls, these=fields, kw_only=True, slots=False, frozen=True)


def _for_its_action(tool: Tool, params: Params) -> Params:
    """A param that the action would ignore is a mistake that the caller must hear of."""
    values: dict[str, Any] = vars(params)
    action = values["action"]
    for name, is_required, _ in tool.taken_by(action):
        if is_required and values[name] is None:
            raise InvalidParams(f"`{camel_case(name)}` is required for {action}")
    blanks: dict[str, Any] = {}
    for name, field in DECLARED[tool.params].items():
        if values[name] != field.default and action not in (takers := tool.takers_of(name)):
            # Some models fill in every param, with blanks for those that they mean to leave out.
            if values[name] not in ("", []):
                raise InvalidParams(f"`{camel_case(name)}` is not for the action {action}, but for {', '.join(takers)}")
            blanks[name] = field.default
    return attrs.evolve(params, **blanks) if blanks else params


def _field(param: Param) -> Any:
    def check_minimum(_instance: object, _field: object, value: Any) -> None:
        if param.minimum is not None and value is not None and value < param.minimum:
            raise ValueError(f"`{camel_case(param.name)}` must be at least {param.minimum}, not {value}")

    default: Any = attrs.NOTHING if param.default is REQUIRED else param.default
    return attrs.field(default=default, validator=None if param.minimum is None else check_minimum)
