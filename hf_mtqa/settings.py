"""Typed settings whose errors name the key."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, create_model, model_validator

from .errors import MtqaError, unknown


class Settings(BaseModel):
    """A frozen record that rejects unknown keys."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            for key in data:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return data

    @classmethod
    def parse(cls, data: Any, where: str = "") -> Self:
        """Validate `data`, which stands under the dotted key `where`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(str(part) for part in (where, *fault["loc"]) if part != "")
            if fault["type"] == "value_error":
                reason = str(fault["ctx"]["error"])
            elif fault["type"] == "missing":
                reason = "This key is required."
            else:
                reason = f"{fault['msg']}, not {fault['input']!r:.80}."
            raise MtqaError(f"{key}: {reason}" if key else reason) from None


def parse_options(function: Callable[..., Any], options: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Validate `options` against the keyword-only parameters of `function`."""
    fields: dict[str, Any] = {
        name: (Any if p.annotation is p.empty else p.annotation, ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(function, eval_str=True).parameters.items()
        if p.kind is p.KEYWORD_ONLY
    }
    return dict(create_model("Options", __base__=Settings, **fields).parse(options, where))
