export { Float16Array } from "@petamoriken/float16";
export { PoplarError } from "./base/errors.js";
export type { ByteSink, TextSink } from "./base/text-sink.js";
export { packageHash, versionString } from "./base/version.js";
export type { ProgressCallback } from "./compiler/compile.js";
export type { SourceLocation } from "./debug/call-site.js";
export { DebugContext, type DebugContextLike, DebugInfo } from "./debug/debug-info.js";
export { type Finding, type FindingCode, SanitizerError } from "./debug/finding.js";
export { serializeToJSON } from "./debug/json.js";
export type { ProfileValue } from "./debug/profile-value.js";
export type { DebugRecord } from "./debug/records.js";
export { DebugSerializationFormat } from "./debug/streamer.js";
export { Engine } from "./engine/engine.js";
export { compileGraph, type DeserializeOptions, Executable } from "./engine/executable.js";
export { HostMemoryError } from "./engine/host-memory.js";
export type { EngineOptions, Flag } from "./engine/options.js";
export { OutOfMemoryError } from "./engine/out-of-memory.js";
export type { TileOccupant } from "./engine/tile-account.js";
export { TensorCloneMethod } from "./graph/clone.js";
export type { Connection } from "./graph/connect.js";
export { Graph, type StreamOptions } from "./graph/graph.js";
export { type TileToTensorMapping, VariableMappingMethod } from "./graph/mapping.js";
export { SerializationFormat } from "./graph/serialize.js";
export type { HostCallback } from "./host/host-link.js";
export type { StreamCallback, StreamCallbackObject } from "./host/stream-ends.js";
export type * from "./profile/format.js";
export { expandSeries, type TileSeries } from "./profile/series.js";
export type { SummaryOptions } from "./profile/summary.js";
export type { TimerTimePoint } from "./profile/timing.js";
export {
  Block,
  Call,
  If,
  Loop,
  Repeat,
  RepeatWhileFalse,
  RepeatWhileTrue,
  Sequence,
  Switch,
  type SwitchCases,
} from "./program/control.js";
export { Copy, Execute, WriteUndef } from "./program/data.js";
export { Abort, AbortOnCondition, ErrorProgram, PrintTensor, Sync, SyncType } from "./program/host.js";
export { type FloatFormat, PrintTensorFmt } from "./program/print-format.js";
export { GraphFunction, Program } from "./program/program.js";
export { AssumeEqualAcrossReplicas, CrossReplicaCopy, type ReplicaMap } from "./program/replicas.js";
export type { Codelets } from "./state/codelet-registry.js";
export { ComputeSet, FieldRef, VertexRef } from "./state/compute-set.js";
export {
  DataStream,
  HostFunction,
  type HostFunctionArgument,
  RemoteBuffer,
  ReplicatedStreamMode,
} from "./state/host-io.js";
export type { Arch } from "./target/architectures.js";
export { convertFromDeviceType, convertToDeviceType } from "./target/convert.js";
export { Device, DeviceManager, IPUModel } from "./target/device.js";
export type { HalfOverflow } from "./target/half.js";
export { copyDeviceHalfToFloat, copyFloatToDeviceHalf, halfBits } from "./target/half-arrays.js";
export type { HostArray, HostData, HostValue } from "./target/host-data.js";
export { type QuarterFormat, QuarterMetadata } from "./target/quarter.js";
export { ReplicationFactor, replicationFactor } from "./target/replication.js";
export { Target, TargetType } from "./target/target.js";
export {
  BOOL,
  CHAR,
  FLOAT,
  HALF,
  INT,
  LONG,
  LONGLONG,
  QUARTER,
  QUARTER_METADATA,
  SHORT,
  SIGNED_CHAR,
  Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
  UNSIGNED_LONG,
  UNSIGNED_LONGLONG,
  UNSIGNED_SHORT,
} from "./target/type.js";
export { append, concat } from "./tensor/concat.js";
export { Interval, type IntervalLike } from "./tensor/interval.js";
export { Tensor, UpsampleMethod } from "./tensor/tensor.js";
export { type VariableInterval, VariableRef } from "./tensor/variable-ref.js";
export { cycleCount, cycleStamp } from "./tile/cycle-count.js";
export {
  FloatingPointBehaviour,
  setFloatingPointBehaviour,
  setStochasticRounding,
} from "./tile/floating-point.js";
export {
  defineVertex,
  type Edge,
  type InputEdge,
  type Supervisor,
  type VertexDefinition,
  type VertexFields,
  type WorkerContext,
} from "./vertex/define-vertex.js";
export {
  Field,
  type FieldSpec,
  type Fields,
  InOut,
  Input,
  Output,
  Vector,
  VectorList,
  type VectorOptions,
} from "./vertex/fields.js";
export { type VertexKind, VertexType } from "./vertex/vertex-type.js";
