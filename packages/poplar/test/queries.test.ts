import { expect, test } from "vitest";
import { encodeCbor } from "../src/debug/cbor.js";
import {
  convertFromDeviceType,
  convertToDeviceType,
  Device,
  DeviceManager,
  defineVertex,
  Field,
  FLOAT,
  Graph,
  HALF,
  Input,
  IPUModel,
  packageHash,
  QUARTER,
  QuarterMetadata,
  SHORT,
  serializeToJSON,
  Target,
  UNSIGNED_SHORT,
  Vector,
  versionString,
} from "../src/index.js";
import { graphOf, oneVertex, thrownBy, variable } from "./support.js";

const Probe = defineVertex({
  name: "Probe",
  fields: {
    rows: Vector(Input(Vector(FLOAT))),
    n: Field(UNSIGNED_SHORT),
    scale: Field(HALF),
    steps: Field(Vector(SHORT)),
  },
  compute() {},
});

function written(action) {
  const chunks = [];
  action({ write: (chunk) => chunks.push(chunk) });
  expect(chunks).toHaveLength(1);
  return chunks[0];
}

test("a field takes as much as the graph says, and no more", () => {
  const graph = graphOf();
  graph.addCodelets(Probe);
  const vertex = graph.addVertex(graph.addComputeSet(), "Probe");
  const most = graph.getMaxVertexFieldValue("Probe", "n");
  graph.setInitialValue(vertex.field("n"), most);
  expect(thrownBy(() => graph.setInitialValue(vertex.field("n"), most + 1)).code).toBe("value-out-of-range");
  expect(graph.getMaxVertexFieldValue(Probe, "scale")).toBe(65504);
  const [rows, columns] = [0, 1].map((dimension) => graph.getMaxFieldDim("Probe", "rows", dimension));
  expect(thrownBy(() => graph.setFieldSize(vertex.field("rows"), rows + 1)).message).toContain(`to ${rows},`);
  expect(graph.addVariable(FLOAT, [columns]).numElements()).toBe(columns);
  thrownBy(() => graph.addVariable(FLOAT, [columns + 1]));
  expect(thrownBy(() => graph.getMaxFieldDim("Probe", "steps", 1)).code).toBe("invalid-index");
  expect(thrownBy(() => graph.getMaxFieldDim("Probe", "n", 0)).code).toBe("invalid-index");
  expect(thrownBy(() => graph.getMaxFieldDim("Probe", "row", 0)).code).toBe("unknown-field");
  expect(thrownBy(() => graph.getMaxVertexFieldValue("Prob", "n")).code).toBe("unknown-vertex");
});

test("targets compare by value, and devices can be counted", () => {
  const target = Target.createIPUTarget();
  const others = [
    Target.createIPUTarget(),
    Target.createIPUTarget(2),
    new IPUModel().createDevice().getTarget(),
  ];
  expect(others.map((other) => target.equals(other))).toEqual([true, false, false]);
  expect([Target.createIPUTarget(1, "ipu1"), target].map((each) => each.getRptCountMax())).toEqual([
    4095, 65535,
  ]);
  const manager = new DeviceManager();
  const count = manager.getNumDevices();
  expect(manager.getDevice(count - 1).getId()).toBe(count - 1);
  expect(thrownBy(() => manager.getDevice(count)).code).toBe("invalid-argument");
});

test("a CPU device may have several IPUs, and a device lists its IPUs' ids", () => {
  const device = Device.createCPUDevice(3);
  expect([device.getTarget().getNumIPUs(), device.getTarget().getNumTiles()]).toEqual([3, 3]);
  expect(device.getDriverIDs()).toEqual([0, 1, 2]);
  expect(new DeviceManager().getDevice(5).getDriverIDs()).toEqual([5]);
  expect(device.getAttributes()).toEqual({
    id: "0",
    architecture: "ipu2",
    type: "CPU",
    ipus: "3",
    tiles: "3",
  });
  expect(device.supportsRemoteBuffers()).toBe(true);
  expect(thrownBy(() => Device.createCPUDevice(0)).code).toBe("invalid-target");
});

test("a vertex of PopLibs' own is not there to be added by name", () => {
  const graph = new Graph();
  const { code, message } = thrownBy(() => graph.addVertex(graph.addComputeSet(), "popops::Fill<float>"));
  expect([code, message]).toEqual(["unknown-vertex", expect.stringContaining("add the vertex's source")]);
});

test("the version starts with Poplar's, and names the emulator's", () => {
  const [, release] = /^\d+\.\d+\.\d+ \(emu (\S+)\)$/.exec(versionString());
  expect(packageHash()).toBe(`emu-${release}`);
});

test("serializeToJSON writes plain data, and refuses the rest", () => {
  expect(written((sink) => serializeToJSON(sink, { a: [1] }))).toBe('{"a":[1]}');
  expect(written((sink) => serializeToJSON(sink, { a: 1 }, true))).toBe('{\n  "a": 1\n}');
  for (const value of [undefined, { a: 1n }])
    expect(thrownBy(() => serializeToJSON({ write() {} }, value)).code).toBe("invalid-argument");
});

test("a serialised graph has its variables, mappings and vertices, in either format", () => {
  const graph = graphOf();
  const x = variable(graph, FLOAT, [2, 2], 3, "x");
  graph.addVariable(HALF, [], "unmapped");
  oneVertex(graph, Probe, { rows: [x.transpose().at(1)], scale: 1.5, steps: [-1, 2] }, 2);
  const description = JSON.parse(written((sink) => graph.serialize(sink, "JSON")));
  const regions = [1, 3].map((begin) => ({ variable: 0, begin, end: begin + 1 }));
  const edges = [{ field: "rows", access: "input", regions }];
  expect(description).toEqual({
    format: "emu-graph",
    version: 1,
    target: { arch: "ipu2", numIPUs: 1, tilesPerIPU: 4 },
    variables: [
      { name: "x", type: "float", shape: [2, 2], constant: false, mapping: [{ tile: 3, begin: 0, end: 4 }] },
      { name: "unmapped", type: "half", shape: [], constant: false, mapping: [] },
    ],
    computeSets: [
      { name: "cs", vertices: [{ type: "Probe", tile: 2, edges, state: { scale: 1.5, steps: [-1, 2] } }] },
    ],
  });
  expect(written((sink) => graph.serialize(sink, "Binary"))).toEqual(encodeCbor(description));
  expect(thrownBy(() => graph.serialize({ write() {} }, "XML")).code).toBe("invalid-argument");
});

test("a double is rounded to half once", () => {
  // As a float it would be a tie, and round down.
  const bits = convertToDeviceType(HALF, Float64Array.of(1 + 2 ** -11 + 2 ** -40, -2));
  expect(bits).toEqual(Uint16Array.of(0x3c01, 0xc000));
  const unaligned = Uint8Array.of(0, ...new Uint8Array(bits.buffer)).subarray(1);
  for (const data of [bits, unaligned])
    expect([...convertFromDeviceType(HALF, data)]).toEqual([1 + 2 ** -10, -2]);
  expect(thrownBy(() => convertFromDeviceType(HALF, new Uint8Array(3))).code).toBe("invalid-argument");
});

test.each(["F143", "F152"])(
  "every quarter of %s survives the round trip, and overflow can saturate",
  (format) => {
    const metadata = new QuarterMetadata(format, -3);
    const all = Uint8Array.from({ length: 256 }, (_, bits) => bits);
    expect(convertToDeviceType(QUARTER, metadata, convertFromDeviceType(QUARTER, metadata, all))).toEqual(
      all,
    );
    expect([...convertToDeviceType(QUARTER, metadata, [1e9, -1e9])]).toEqual([0x80, 0x80]);
    expect([...convertToDeviceType(QUARTER, metadata, [1e9, -1e9, Number.NaN], false)]).toEqual([
      0x7f, 0xff, 0x80,
    ]);
    expect(thrownBy(() => convertToDeviceType(QUARTER, [1])).code).toBe("invalid-argument");
  },
);
