"""Why a variant is wrong: its error against the fp32 model, stage by stage and layer by layer."""
