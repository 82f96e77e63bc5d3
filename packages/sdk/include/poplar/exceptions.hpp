#pragma once

#include <emu/remote.hpp>

namespace poplar {

/// The base of Poplar's exceptions. The emulator's start with the calling line, and end with the error's
/// code.
struct poplar_error : std::runtime_error {
  /// The name of the exception's class.
  std::string type;

  explicit poplar_error(const std::string &message) : std::runtime_error(message), type("poplar_error") {}
};

#define EMU_EXCEPTION(Name, Base)                                                                            \
  struct Name : Base {                                                                                       \
    explicit Name(const std::string &message) : Base(message) { type = #Name; }                              \
  }

EMU_EXCEPTION(runtime_error, poplar_error);
EMU_EXCEPTION(application_runtime_error, runtime_error);
EMU_EXCEPTION(system_runtime_error, runtime_error);
EMU_EXCEPTION(unrecoverable_runtime_error, system_runtime_error);
EMU_EXCEPTION(unknown_runtime_error, system_runtime_error);
EMU_EXCEPTION(control_program_error, poplar_error);
EMU_EXCEPTION(file_load_error, poplar_error);
EMU_EXCEPTION(graph_connection_error, poplar_error);
EMU_EXCEPTION(graph_cycle_error, poplar_error);
EMU_EXCEPTION(graph_memory_allocation_error, poplar_error);
EMU_EXCEPTION(graph_object_creation_error, poplar_error);
EMU_EXCEPTION(graph_object_load_error, poplar_error);
EMU_EXCEPTION(graph_program_compilation_error, poplar_error);
EMU_EXCEPTION(graph_recursion_error, poplar_error);
EMU_EXCEPTION(index_error, poplar_error);
EMU_EXCEPTION(invalid_machine_model, poplar_error);
EMU_EXCEPTION(invalid_option, poplar_error);
EMU_EXCEPTION(invalid_tile_mapping, poplar_error);
EMU_EXCEPTION(link_error, poplar_error);
EMU_EXCEPTION(memory_elem_constraints_error, poplar_error);
EMU_EXCEPTION(missing_perf_estimate, poplar_error);
EMU_EXCEPTION(no_size_specified, poplar_error);
EMU_EXCEPTION(overflow_error, poplar_error);
EMU_EXCEPTION(parse_error, poplar_error);
EMU_EXCEPTION(profiling_disabled, poplar_error);
EMU_EXCEPTION(stream_connection_error, poplar_error);
EMU_EXCEPTION(stream_memory_allocation_error, poplar_error);
EMU_EXCEPTION(symbol_error, poplar_error);
EMU_EXCEPTION(tensor_creation_error, poplar_error);
EMU_EXCEPTION(tensor_io_state_error, poplar_error);
EMU_EXCEPTION(type_error, poplar_error);
EMU_EXCEPTION(unknown_field, poplar_error);
EMU_EXCEPTION(unknown_vertex_type, poplar_error);

enum class RecoveryAction { IPU_RESET, PARTITION_RESET, FULL_RESET, POWER_CYCLE };

/// A fault of the hardware, which a program may catch and the emulator never throws.
struct recoverable_runtime_error : system_runtime_error {
  recoverable_runtime_error(RecoveryAction ownAction, const std::string &message)
      : system_runtime_error(message), action(ownAction) {
    type = "recoverable_runtime_error";
  }

  RecoveryAction getRecoveryAction() const { return action; }

private:
  RecoveryAction action;
};

EMU_CACHED EMU_CALLS(enumeratorName) std::string toString(RecoveryAction action);

} // namespace poplar
