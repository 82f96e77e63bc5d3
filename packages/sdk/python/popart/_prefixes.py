"""How the ids of the tensors that a session adds begin."""


def reservedGradientPrefix() -> str:
    return "Gradient___"


def reservedAccumPrefix() -> str:
    return "Accum___"


def reservedAcclPrefix() -> str:
    return "Accl___"


def reservedAccl1Prefix() -> str:
    return "Accl1___"


def reservedAccl2Prefix() -> str:
    return "Accl2___"


def reservedAccl3Prefix() -> str:
    return "Accl3___"


def reservedStepPrefix() -> str:
    return "Step___"


def reservedUpdatedVarPrefix() -> str:
    return "UpdatedVar___"
