const each = (names, reason) => Object.fromEntries(names.split(" ").map((name) => [name, reason]));

/** The exports of @emu/poplar that C++ has under no such name, each with the reason. */
export default {
  ...each("defineVertex VertexType Field InOut Input Output Vector VectorList", "C++ has codelets"),
  ...each(
    "PoplarError HostMemoryError OutOfMemoryError SanitizerError",
    "C++ has Poplar's exception classes",
  ),
  ...each(
    "DebugInfo.location DebugInfo.values Executable.getProfile expandSeries Float16Array halfBits",
    "Poplar has nothing like it",
  ),
  ...each("QuarterMetadata.decode QuarterMetadata.encode", "convertFromDeviceType and convertToDeviceType"),
  ...each("VariableRef.compare VariableRef.equals", "operators"),
  ...each("ReplicationFactor replicationFactor", "replication_factor"),
  "Engine.dispose": "the destructor",
  GraphFunction: "Function",
  ...each(
    "Interval.begin Interval.end Interval.lower Interval.upper Interval.size",
    "GenericInterval has it",
  ),
  ...each("Interval.toJSON Interval.toString", "operator<<"),
  "Sequence.isEmpty": "Program has it",
};
