"""A shard's share of the variants."""

import re

from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.system.errors import BadInput


def select_shard(params: Params, shard: str | None) -> Params:
    """Deals the variants out in turn. Each shard also keeps what its checks compare against."""
    if shard is None:
        return params
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard takes I/N with I from 1 to N, such as 2/4, not {shard!r}.")
    index, count = int(match[1]), int(match[2])
    # The first of each model's.
    references = list({params.model_of(each): each for each in params.variants[::-1] if _is_reference(each)}.values())
    dealt = [variant for variant in params.variants if variant not in references]
    share = dealt[index - 1 :: count]
    bases = {variant.name: variant.base for variant in params.variants}
    kept: set[str] = set()
    for variant in share:
        name: str | None = variant.name
        while name and name not in kept:
            kept.add(name)
            name = bases.get(name)
    # A reference that no variant needs is in every shard, since none is dealt it.
    elsewhere = set(map(params.model_of, dealt)) - {params.model_of(each) for each in dealt if each.name in kept}
    kept |= {each.name for each in references if not share or params.model_of(each) not in elsewhere}
    if not kept:
        raise BadInput(f"Shard {shard} would be empty, with {len(dealt)} variants to share out. Use fewer shards.")
    return params.model_copy(update={"variants": tuple(v for v in params.variants if v.name in kept)})


def _is_reference(variant: Variant) -> bool:
    return variant.options.is_eager and variant.precision == "fp32" and not variant.edit
