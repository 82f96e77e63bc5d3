"""The optimisers. Each keeps what it was made from, and the server makes its own from that."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterable, Mapping, NamedTuple, Sequence, Tuple, Union

from ._connection import call
from ._enums import AdamMode, AdaptiveMode, DataType, SGDAccumulatorAndMomentum, WeightDecayMode
from ._values import Carried, Named

if TYPE_CHECKING:
    from ._debug import DebugContextLike

    # Each hyperparameter is `(value, isConst)`.
    Values = Mapping[str, Union[Tuple[float, bool], float]]


def _pairs(values: Values) -> Values:
    """PopART's bindings take 0 and 1 for `isConst`."""
    if not isinstance(values, Iterable):
        raise TypeError(
            f'An optimiser takes a dict, such as {{"defaultLearningRate": (0.1, False)}}, not {values!r:.80}.'
        )
    return {
        key: (pair[0], bool(pair[1])) if isinstance(pair, tuple) and pair[1:] in ((0,), (1,)) else pair
        for key, pair in dict(values).items()
    }


class ClipNormSettings(Carried):
    """Weights whose gradients are scaled down together, until their joint L2 norm is at most ``maxNorm``."""

    def __init__(self, weightIds: Sequence[str] | None, maxNorm: float) -> None:
        self.weightIds = None if weightIds is None else list(weightIds)
        self.maxNorm = maxNorm

    def _carried(self) -> object:
        return Named("ClipNormSettings", (self.weightIds, self.maxNorm))

    @staticmethod
    def clipWeights(weightIds: Sequence[str], maxNorm: float) -> ClipNormSettings:
        return ClipNormSettings(weightIds, maxNorm)

    @staticmethod
    def clipAllWeights(maxNorm: float) -> ClipNormSettings:
        return ClipNormSettings(None, maxNorm)


class OptimizerValue(NamedTuple):
    value: float
    const: bool = True

    def val(self) -> float:
        return self.value

    def isConst(self) -> bool:
        return self.const


class OptimizerValueMap:
    """One hyperparameter of an optimiser."""

    def __init__(self, optimizer: Optimizer, key: str) -> None:
        self._optimizer = optimizer
        self._key = key

    def getDefault(self) -> OptimizerValue:
        found = call("Optimizer.getDefault", self._optimizer, self._key)
        return OptimizerValue(float(found["value"]), found["isConst"])


class Optimizer(Carried):
    """How a training session changes the weights."""

    def __init__(self, kind: str, *args: object) -> None:
        self._kind = kind
        self._args = args
        self._specific: dict[str, Values] = {}
        call("popart.check", self)

    def _carried(self) -> object:
        return Named("Optimizer", (self._kind, self._args, list(self._specific.items())))

    def insertSpecific(self, id: str, values: Values) -> None:
        """Gives one weight values of its own, by keys without ``default``."""
        pairs = _pairs(values)
        call("popart.check", Named("Optimizer", (self._kind, self._args, [(id, pairs)])))
        self._specific[id] = pairs

    def getLossScalingVal(self) -> float:
        return OptimizerValueMap(self, "lossScaling").getDefault().val()

    def learningRates(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "learningRate")

    def weightDecays(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "weightDecay")


class SGD(Optimizer):
    """Stochastic gradient descent, with momentum if that is not 0."""

    def __init__(
        self,
        pyd: Values,
        clip_norm_settings: Sequence[ClipNormSettings] = (),
        accumulatorAndMomentum: SGDAccumulatorAndMomentum = SGDAccumulatorAndMomentum.Combined,
        accumType: DataType = DataType.UNDEFINED,
        accl1Type: DataType = DataType.UNDEFINED,
        debugContext: DebugContextLike = "sgd",
    ) -> None:
        options = {
            "clipNormSettings": list(clip_norm_settings),
            "accumulatorAndMomentum": accumulatorAndMomentum,
            "accumType": accumType,
            "accl1Type": accl1Type,
        }
        super().__init__("SGD", _pairs(pyd), options)

    def momentums(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "momentum")

    def dampenings(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "dampening")

    def velocityScalings(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "velocityScaling")

    def nesterov(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "nesterov")


class ConstSGD(SGD):
    """SGD without momentum, whose values are all const."""

    def __init__(
        self,
        learning_rate: float,
        weight_decay: float = 0.0,
        loss_scaling: float = 1.0,
        clip_norm_settings: Sequence[ClipNormSettings] = (),
    ) -> None:
        Optimizer.__init__(self, "ConstSGD", learning_rate, weight_decay, loss_scaling, list(clip_norm_settings))


class Adam(Optimizer):
    """Adam, AdaMax or Lamb."""

    def __init__(
        self,
        values: Values,
        mode: AdamMode = AdamMode.Adam,
        weight_decay_mode: WeightDecayMode = WeightDecayMode.Decay,
        accum_type: DataType = DataType.UNDEFINED,
        accl1_type: DataType = DataType.FLOAT,
        accl2_type: DataType = DataType.FLOAT,
        clip_norm_settings: Sequence[ClipNormSettings] = (),
        scaled_optimizer_state: bool = False,
        debugContext: DebugContextLike = "adam",
    ) -> None:
        options = {
            "mode": mode,
            "weightDecayMode": weight_decay_mode,
            "accumType": accum_type,
            "accl1Type": accl1_type,
            "accl2Type": accl2_type,
            "clipNormSettings": list(clip_norm_settings),
            "scaledOptimizerState": scaled_optimizer_state,
        }
        super().__init__("Adam", _pairs(values), options)

    def beta1s(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "beta1")

    def beta2s(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "beta2")

    def epss(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "eps")

    def maxWeightNorms(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "maxWeightNorm")


class Adaptive(Optimizer):
    """RMSProp, AdaGrad or AdaDelta."""

    def __init__(
        self,
        values: Values,
        mode: AdaptiveMode = AdaptiveMode.RMSProp,
        weight_decay_mode: WeightDecayMode = WeightDecayMode.Decay,
        accum_type: DataType = DataType.UNDEFINED,
        accl1_type: DataType = DataType.FLOAT,
        accl2_type: DataType = DataType.FLOAT,
        accl3_type: DataType = DataType.UNDEFINED,
        rmsprop_tf_variant: bool = False,
        debugContext: DebugContextLike = "adaptive",
    ) -> None:
        options = {
            "mode": mode,
            "weightDecayMode": weight_decay_mode,
            "accumType": accum_type,
            "accl1Type": accl1_type,
            "accl2Type": accl2_type,
            "accl3Type": accl3_type,
            "rmspropTFVariant": rmsprop_tf_variant,
        }
        super().__init__("Adaptive", _pairs(values), options)

    def alphas(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "alpha")

    def momentums(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "momentum")

    def epss(self) -> OptimizerValueMap:
        return OptimizerValueMap(self, "eps")
