/**
 * A saved executable's document. The order of each record's fields, the number of each choice and the columns of each
 * table are the format: a change to any of them needs a new version. The fields that are `added` came with version 2,
 * but a step's `computeSetDebugId` with version 4. The host action `warn` came with version 3, and the
 * whole forms with version 5, whose first files lack `isInitialValue`. Replication came with version 6.
 */
import type { Allocation, Liveness, Overheads } from "../compiled/allocation.js";
import type {
  CompiledGraph,
  ExecutableParts,
  HostElements,
  HostEnds,
  HostSignature,
  HostStream,
  RemoteRows,
  Replication,
} from "../compiled/compiled-graph.js";
import { COPY, type CopyRange, type Transfer } from "../compiled/copies.js";
import type { GroupCost } from "../compiled/costs.js";
import type { Operands, VertexGroup } from "../compiled/groups.js";
import type { CompiledVariable, Pieces, Plan } from "../compiled/plan.js";
import type { CompiledComputeSet, HostAction, Operation, Step } from "../compiled/steps.js";
import { TRAFFIC, type Traffic } from "../compiled/traffic.js";
import type { CompiledWhole, WholeGroup, WholeOperand } from "../compiled/wholes.js";
import type { SourceLocation } from "../debug/call-site.js";
import type { DebugRecord } from "../debug/records.js";
import type { FloatFormat, PrintTensorFmt } from "../program/print-format.js";
import type { Arch, Machine } from "../target/architectures.js";
import type { HalfOverflow } from "../target/half.js";
import type { TileIntervals } from "../tensor/tile-mapping.js";
import type { CodeletBinary } from "../vertex/binary.js";
import type { Access, Form } from "../vertex/fields.js";
import type { RoundingMode } from "../vertex/rounding.js";
import type { FieldSignature, VertexSignature } from "../vertex/signature.js";
import type { VertexKind } from "../vertex/vertex-type.js";
import type { KernelForms, SavedCode, SavedCodelet } from "./code.js";
import {
  added,
  byName,
  bytes,
  choice,
  converted,
  flag,
  float64s,
  int32s,
  json,
  kinds,
  list,
  number,
  or,
  record,
  rows,
  text,
  uint32s,
} from "./codec.js";
import type { SavedWholeKernel, SavedWholes } from "./wholes.js";

const numbers = list(number);

const machine = record<Machine>({
  arch: choice<Arch>({ ipu1: 0, ipu2: 1, ipu21: 2 }),
  numIPUs: number,
  tilesPerIPU: number,
  bytesPerTile: number,
  clockHz: number,
  memoryBase: number,
  linearBytes: number,
  exchangeBytesPerCycle: number,
  memcpyBytesPerCycle: number,
  minIPUSyncDelay: number,
  relativeSyncDelay: number,
  globalSyncCycles: number,
  convUnits: converted(
    numbers,
    (units: Machine["convUnits"]) => units,
    ([a, b, c]): Machine["convUnits"] => [a, b, c],
  ),
  convCoeffLoadBytesPerCycle: number,
});

const location = record<SourceLocation>({ file: text, line: number });

const debugRecord = record<DebugRecord>({
  id: number,
  parentId: or(null, number),
  layer: text,
  name: text,
  location,
  values: json("object"),
});

// These tables are stored as they are in memory, so a column that moves there is a compile error here.
const copyColumns = COPY satisfies {
  piece: 0;
  from: 1;
  to: 2;
  run: 3;
  inner: 4;
  innerFrom: 5;
  innerTo: 6;
  outer: 7;
  outerFrom: 8;
  outerTo: 9;
  words: 10;
};
const trafficColumns = TRAFFIC satisfies {
  tile: 0;
  sent: 1;
  driven: 2;
  received: 3;
  linkSent: 4;
  linkReceived: 5;
  local: 6;
  sends: 7;
  receives: 8;
  localCopies: 9;
  paired: 10;
  words: 11;
};

const traffic = record<Traffic>({ rows: uint32s(trafficColumns.words), bytes: number, linkBytes: number });
const copyRange = record<CopyRange>({ first: number, end: number });

const transfer = record<Transfer>({
  first: number,
  end: number,
  type: text,
  bytes: number,
  inTwoHops: or(
    undefined,
    record<NonNullable<Transfer["inTwoHops"]>>({ inOrder: copyRange, transposition: copyRange }),
  ),
});

const printFormat = record<PrintTensorFmt>({
  summariseThreshold: number,
  edgeItems: number,
  maxLineWidth: number,
  digits: number,
  floatFormat: choice<FloatFormat>({ Auto: 0, Fixed: 1, Scientific: 2, None: 3 }),
  separator: text,
  openBracket: text,
  closeBracket: text,
});

const roundingChange = record<Partial<RoundingMode>>({
  halfOverflow: or(undefined, choice<HalfOverflow>({ infinity: 0, saturate: 1, nan: 2 })),
  stochasticRounding: or(undefined, flag),
});

const hostAction = kinds<HostAction>({
  stream: [0, { stream: text }],
  remote: [1, { buffer: text, indexed: flag }],
  function: [2, { function: text }],
  print: [3, { title: text, shape: numbers, format: printFormat }],
  abort: [4, { message: text }],
  stamp: [5, {}],
  rounding: [6, { mode: roundingChange }],
  sync: [7, { global: flag }],
  warn: [8, { message: text }],
  replicas: [
    9,
    {
      fromRows: number,
      toRows: number,
      routes: rows("from", "fromRow", "to", "toRow"),
      terms: added("", text),
    },
  ],
});

const step = record<Step>({
  id: number,
  operation: kinds<Operation>({
    sequence: [0, {}],
    execute: [1, { computeSet: number }],
    copy: [2, {}],
    writeUndef: [3, {}],
    host: [4, { action: hostAction }],
    call: [5, {}],
    repeat: [6, { count: number }],
    while: [7, { goOnIf: flag }],
    switch: [8, { values: numbers }],
  }),
  children: numbers,
  label: text,
  debugId: or(null, number),
  writes: numbers,
  deliveries: rows("first", "end", "piece"),
  traffic,
  fromTiles: list(transfer),
  toTiles: list(transfer),
  computeSetDebugId: added(null, or(null, number)),
});

const vertexSignature = record<VertexSignature>({
  name: text,
  kind: choice<VertexKind>({ vertex: 0, multi: 1, supervisor: 2 }),
  fields: list(
    record<FieldSignature>({
      name: text,
      access: choice<Access>({ input: 0, output: 1, inout: 2, state: 3 }),
      form: choice<Form>({ scalar: 0, vector: 1, list: 2 }),
      type: text,
      align: number,
    }),
  ),
  constraints: list(text),
  countsCycles: flag,
  stackBytes: added(0, number),
});

const vertexGroup = record<VertexGroup>({
  type: number,
  numFields: number,
  tiles: int32s(),
  slots: int32s(2),
  state: bytes,
  edgeLengths: int32s(),
  edgeRows: int32s(),
  givenCycles: float64s(),
  operands: record<Operands>({ pieces: int32s(), offsets: int32s(), gathers: int32s() }),
  unsetSlots: added(new Int32Array(0), int32s()),
});

const computeSet = record<CompiledComputeSet>({
  id: number,
  debugId: number,
  groups: list(vertexGroup),
  gathers: rows("first", "end", "bytes"),
  writes: numbers,
  before: traffic,
  after: traffic,
});

const plan = record<Plan>({
  variables: list(
    record<CompiledVariable>({
      type: text,
      shape: numbers,
      isConstant: flag,
      debugId: number,
      mapping: or(null, number),
    }),
  ),
  mappings: list(record<TileIntervals>({ cuts: int32s(), tiles: int32s() })),
  vertexTypes: list(vertexSignature),
  computeSets: list(computeSet),
  steps: list(step),
  programs: numbers,
  pieces: record<Pieces>({ holders: int32s(), tiles: int32s(), bytes: float64s(), align: number }),
  copies: int32s(copyColumns.words),
  hostReads: byName(transfer),
  hostWrites: byName(transfer),
  initialValues: list(transfer),
});

const allocation = record<Allocation>({
  liveness: record<Liveness>({ timeline: int32s(), alwaysLive: bytes, ranges: list(numbers) }),
  overheads: record<Overheads>({
    vertexState: float64s(),
    vertexCode: float64s(),
    exchangeCode: float64s(),
    controlCode: float64s(),
  }),
  offsets: float64s(),
  dataBegin: float64s(),
  bytesByTile: float64s(),
});

const groupCost = record<GroupCost>({
  cycles: float64s(),
  followsData: flag,
  defaulted: number,
  flops: number,
  edgeBytes: number,
  scratchBytes: number,
  counted: added(0, number),
});

const hostElements = record<HostElements>({ type: text, numElements: number });

const hostEnds = record<HostEnds>({
  streams: byName(record<HostStream>({ type: text, numElements: number, isBroadcast: added(false, flag) })),
  remoteBuffers: byName(record<RemoteRows>({ type: text, numElements: number, repeats: number })),
  functions: byName(record<HostSignature>({ inputs: list(hostElements), outputs: list(hostElements) })),
});

const kernelForms = record<KernelForms>({ fast: bytes, checked: bytes });

const code = record<SavedCode>({
  codelets: list(
    kinds<SavedCodelet>({
      script: [0, {}],
      kernel: [1, { nearest: kernelForms, stochastic: kernelForms, predatesMarks: added(true, flag) }],
      entry: [2, { binary: number, entry: number, isCounted: added(false, flag) }],
    }),
  ),
  binaries: list(
    record<CodeletBinary>({ fast: bytes, checked: bytes, sites: list(location), isStateful: flag }),
  ),
});

const wholes = record<SavedWholes>({
  forms: list(
    record<CompiledWhole>({
      computeSets: numbers,
      operands: list(
        record<WholeOperand>({
          kind: choice<WholeOperand["kind"]>({ input: 0, output: 1, inout: 2, temporary: 3, table: 4 }),
          first: number,
          end: number,
          bytes: number,
          words: or(undefined, int32s()),
          isInitialValue: added(undefined, or(undefined, flag)),
        }),
      ),
      groups: list(
        record<WholeGroup>({
          type: number,
          slots: int32s(2),
          operands: int32s(),
          edgeBytes: number,
          flops: number,
          scratchBytes: number,
        }),
      ),
    }),
  ),
  copies: int32s(copyColumns.words),
  kernels: list(
    record<SavedWholeKernel>({
      signature: vertexSignature,
      binary: bytes,
      rounds: flag,
      wideCode: or(undefined, bytes),
    }),
  ),
});

/** The steps' costs are left out: they follow from the plan and the vertices' costs. */
export interface SavedExecutable extends Omit<CompiledGraph, "costs">, Pick<ExecutableParts, "options"> {
  readonly initialValues: readonly Uint8Array[];
  readonly groupCosts: readonly (readonly GroupCost[])[];
  readonly code: SavedCode;
  readonly wholes: SavedWholes | undefined;
}

export const SAVED_EXECUTABLE = record<SavedExecutable>({
  machine,
  plan,
  allocation,
  groupCosts: list(list(groupCost)),
  host: hostEnds,
  debug: list(debugRecord),
  code,
  initialValues: list(bytes),
  options: json("object"),
  wholes: added(undefined, or(undefined, wholes)),
  replication: added<Replication>(
    { factor: 1, isDistributed: false, indices: [] },
    record({ factor: number, isDistributed: flag, indices: numbers }),
  ),
});
