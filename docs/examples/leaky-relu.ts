/** PopART's custom-operator tutorial: a leaky ReLU, registered, built into a model and run on a small device. */
import {
  AnchorReturnType,
  attr,
  Builder,
  DataFlow,
  DeviceManager,
  InferenceSession,
  Opx,
  PyStepIO,
  registerOpx,
  TensorInfo,
} from "@emu/popart";
import type { Sequence } from "@emu/poplar";
import { expr, mapInPlace } from "@emu/popops";

const LEAKY_RELU = { domain: "custom.ops", type: "LeakyRelu", version: 1 };

class LeakyReluOpx extends Opx<{ alpha: number }> {
  grow(prog: Sequence): void {
    const { Const, Lt, Mul, Select, _1 } = expr;
    this.verifyOp(LEAKY_RELU);
    // Overwriting the input is safe: it is a copy whenever anything else reads it.
    const x = this.getInTensor(0);
    const leaky = Select(Mul(Const(this.attrs.alpha), _1), _1, Lt(_1, Const(0)));
    mapInPlace(this.graph(), leaky, [x], prog, this.debugContext("LeakyRelu"));
    this.setOutTensor(0, x);
  }
}

registerOpx(LEAKY_RELU, LeakyReluOpx, { inputs: 1, outputs: 1, attributes: { alpha: attr.float(0.01) } });

function run(attributes: { alpha?: number }, data: Float32Array): void {
  const builder = new Builder();
  const input = builder.addInputTensor(new TensorInfo("FLOAT", [data.length]));
  const [output] = builder.customOp(LEAKY_RELU, [input], 1, attributes);
  builder.addOutputTensor(output);

  const session = new InferenceSession({
    fnModel: builder.getModelProto(),
    dataFlow: new DataFlow(1, { [output]: new AnchorReturnType("FINAL") }),
    deviceInfo: new DeviceManager().createIpuModelDevice({}),
  });
  session.prepareDevice();
  const anchors = session.initAnchorArrays();
  session.run(new PyStepIO({ [input]: data }, anchors));
  session.dispose();

  const values = Array.from(anchors[output].data as Float32Array, (value) => value.toPrecision(9));
  console.log(`alpha ${attributes.alpha ?? "by default"}: ${output} = ${values.join(" ")}`);
}

for (const attributes of [{ alpha: 0.02 }, {}, { alpha: 5 }])
  run(attributes, Float32Array.of(-0.1, 0.1, 0.2, -1.2));
