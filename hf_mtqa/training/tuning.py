"""Choosing which weights train: freezing and LoRA."""

from torch import Tensor, nn

from ..errors import MtqaError, require, unknown
from ..models.modeling import MultiTaskModel
from .recipe import ModelRecipe


def select_trainable(model: MultiTaskModel, recipe: ModelRecipe) -> None:
    if recipe.lora is not None:
        peft = require("peft", "lora")
        linear = [name for name, module in model.encoder.named_modules() if isinstance(module, nn.Linear)]
        targets = recipe.lora.targets or linear
        if not any(f".{name}".endswith(f".{target}") for name in linear for target in targets):
            kinds = sorted({name.rpartition(".")[2] for name in linear})
            raise MtqaError(f"model.lora.targets matches none of the encoder's linear layers: {kinds}.")
        config = peft.LoraConfig(
            r=recipe.lora.rank, lora_alpha=recipe.lora.alpha, lora_dropout=recipe.lora.dropout, target_modules=targets
        )
        peft.inject_adapter_in_model(config, model.encoder)  # and freezes the rest of the encoder
    modules = dict(model.named_modules())
    for name in recipe.freeze:
        if name not in modules:
            raise unknown("module in model.freeze:", name, (n for n in modules if n and n.count(".") < 2))
        modules[name].requires_grad_(False)
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise MtqaError("model.freeze leaves nothing to train.")


def merged_weights(model: nn.Module) -> dict[str, Tensor]:
    """The weights with any LoRA folded in, under the names of a model without it."""
    weights = {
        key.replace(".base_layer.", "."): value for key, value in model.state_dict().items() if ".lora_" not in key
    }
    for name, module in model.named_modules():
        if delta := getattr(module, "get_delta_weight", None):
            weights[f"{name}.weight"] = weights[f"{name}.weight"] + delta("default").detach()
    return weights
