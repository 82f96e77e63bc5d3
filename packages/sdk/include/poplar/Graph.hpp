#pragma once

#include <emu/numbers.hpp>
#include <poplar/Device.hpp>
#include <poplar/Program.hpp>

#include <fstream>

namespace emu {

struct Connections;

/// For a tensor parameter that is deduced, so that a shape in braces cannot be taken for the tensor.
template <typename T> using RequireTensor = Require<std::is_same<T, poplar::Tensor>::value>;

inline std::size_t product(poplar::ArrayRef<std::size_t> shape) {
  std::size_t count = 1;
  for (std::size_t size : shape)
    count *= size;
  return count;
}

} // namespace emu

namespace poplar {

enum class CodeletFileType { PreprocessedAsmSource, AsmSource, CSource, CppSource, IrSource, Object, Auto };
enum class SerializationFormat { Binary, JSON };
enum class VariableMappingMethod { NONE, LINEAR };
enum class TensorCloneMethod {
  PRESERVE_ORDER_AND_ALIASES,
  CREATE_NEW_ORDER,
  PRESERVE_ORDER_UNLESS_ALIASES,
  GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES
};

EMU_CACHED EMU_CALLS(enumeratorName) std::string toString(TensorCloneMethod method);

/// The release of Poplar that the headers follow, and the emulator's own.
EMU_CACHED StringRef versionString();
EMU_CACHED StringRef packageHash();

/// How many equal parts a graph cuts its target into. All run the same programs, on variables of their own.
struct replication_factor {
  EMU_RECORD
  explicit replication_factor(unsigned replicas = 1) : value(replicas) {}

  unsigned value;
};

/// Variables, compute sets and their places on the tiles.
class Graph : public emu::Remote {
public:
  using Remote::Remote;
  using TileToTensorMapping = std::vector<std::vector<Interval>>;

  /// A field's name, with the tensor, the rows or the number that addVertex gives the field.
  class ConnectionDesc {
  public:
    enum class Form { Edge, Rows, Number };

    ConnectionDesc(StringRef name, Tensor tensor) : field(name), form(Form::Edge), edge(std::move(tensor)) {}
    ConnectionDesc(StringRef name, ArrayRef<Tensor> tensors)
        : field(name), form(Form::Rows), rows(tensors.cloneTo()) {}
    template <typename T, emu::Require<emu::IsNumber<T>::value> = 0>
    ConnectionDesc(StringRef name, T value) : field(name), form(Form::Number), number(value) {}

  private:
    friend struct emu::Connections;
    std::string field;
    Form form;
    Tensor edge;
    std::vector<Tensor> rows;
    emu::Number number = 0;
  };

  /// The type and length of one argument of a host function.
  struct HostFunctionArgument {
    EMU_RECORD
    Type type;
    std::size_t numElements;
  };

  Graph() = default;
  Graph(const Target &target, replication_factor factor = replication_factor(), EMU_CALLER);
  Graph(const Device &device, replication_factor factor = replication_factor(), EMU_CALLER);
  /// The forms of Poplar's earlier releases, which set tiles aside for I/O.
  Graph(const Target &target, unsigned /* numIOTiles */, replication_factor factor, EMU_CALLER)
      : Graph(target, factor, caller) {}
  Graph(const Device &device, unsigned /* numIOTiles */, replication_factor factor, EMU_CALLER)
      : Graph(device, factor, caller) {}

  /// One replica's share of the IPUs.
  EMU_CACHED const Target &getTarget() const;
  Graph createVirtualGraph(unsigned numTilesPerIPU, EMU_CALLER);
  Graph createVirtualGraph(unsigned lowerTile, unsigned upperTile, EMU_CALLER);
  Graph createVirtualGraph(const std::vector<unsigned> &tiles, EMU_CALLER);
  EMU_CACHED Graph &getTopLevelGraph() const;
  EMU_CACHED unsigned getReplicationFactor() const;

  /// Compiles a C++ file, or loads what popc wrote. Returns false if the graph already has the file's
  /// codelets.
  bool addCodelets(StringRef path, CodeletFileType type = CodeletFileType::Auto, StringRef flags = "",
                   EMU_CALLER);
  /// The compiler's warnings go to `compileOutput`.
  bool addCodelets(StringRef path, CodeletFileType type, StringRef flags, std::ostream &compileOutput,
                   EMU_CALLER);
  bool addCodelets(StringRef path, CodeletFileType type, StringRef flags, StringRef /* targetName */,
                   EMU_CALLER);
  bool addCodelets(StringRef path, CodeletFileType type, StringRef flags, std::ostream &compileOutput,
                   StringRef /* targetName */, EMU_CALLER);
  EMU_CALLS(addCodeletFiles) bool addCodelets(ArrayRef<std::string> paths, StringRef flags = "", EMU_CALLER);
  EMU_CALLS(addCodeletFiles)
  bool addCodelets(ArrayRef<std::string> paths, StringRef flags, std::ostream &compileOutput, EMU_CALLER);
  bool addCodelets(std::initializer_list<std::string> paths, StringRef flags = "", EMU_CALLER) {
    return addCodelets(ArrayRef<std::string>(paths), flags, caller);
  }
  /// Compiles the source that a stream holds.
  void addCodelets(std::stringstream &source, StringRef flags = "",
                   CodeletFileType = CodeletFileType::CppSource, EMU_CALLER) {
    addCodeletSource(source.str(), flags, caller);
  }
  void addCodelets(std::stringstream &source, StringRef flags, std::ostream &compileOutput,
                   CodeletFileType = CodeletFileType::CppSource, EMU_CALLER) {
    addCodeletSource(source.str(), flags, compileOutput, caller);
  }
  bool hasCodelet(StringRef name, EMU_CALLER) const;

  EMU_DEFERRED Tensor addVariable(const Type &type, ArrayRef<std::size_t> shape,
                                  const DebugContext &debugContext = {});
  EMU_DEFERRED Tensor addVariable(const Type &type, ArrayRef<std::size_t> shape, VariableMappingMethod method,
                                  const DebugContext &debugContext = {});
  /// For a type that needs no metadata, `metadata` may be `{}`.
  EMU_CALLS(addVariableWithMetadata)
  Tensor addVariable(const Type &type, const Tensor &metadata, ArrayRef<std::size_t> shape,
                     const DebugContext &debugContext = {});

  /// Adds a constant of one number, which is converted to `type`, for every element.
  template <typename T, emu::Require<emu::IsNumber<T>::value> = 0>
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, T value,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, Tensor(), shape, emu::Number(value), debugContext);
  }
  template <typename T>
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, std::initializer_list<T> values,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, Tensor(), shape, emu::Numbers(values), debugContext);
  }
  template <typename = void, typename T>
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, const T *values,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, Tensor(), shape, emu::Numbers(values, emu::product(shape)), debugContext);
  }
  template <typename = void, typename C, typename = typename C::value_type, emu::RequireNumbers<C> = 0>
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, const C &values,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, Tensor(), shape, emu::Numbers(values), debugContext);
  }
  template <typename T, typename M, emu::RequireTensor<M> = 0, emu::Require<emu::IsNumber<T>::value> = 0>
  Tensor addConstant(const Type &type, const M &metadata, ArrayRef<std::size_t> shape, T value,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, metadata, shape, emu::Number(value), debugContext);
  }
  template <typename = void, typename M, typename C, emu::RequireTensor<M> = 0, emu::RequireNumbers<C> = 0>
  Tensor addConstant(const Type &type, const M &metadata, ArrayRef<std::size_t> shape, const C &values,
                     const DebugContext &debugContext = {}) {
    return addConstantOf(type, metadata, shape, emu::Numbers(values), debugContext);
  }
  /// Adds a constant from numbers that `traits` describes: one for each element, or with `broadcast`, one in
  /// all.
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, const void *values,
                     const TypeTraits &traits, bool broadcast, const DebugContext &debugContext = {}) {
    const emu::NumberKind kind = traits.isFloat    ? emu::NumberKind::Float
                                 : traits.isSigned ? emu::NumberKind::Signed
                                                   : emu::NumberKind::Unsigned;
    const emu::Numbers numbers(kind, traits.size, values, broadcast ? 1 : emu::product(shape));
    return broadcast ? addRepeatedConstant(type, shape, numbers, debugContext)
                     : addConstantOf(type, Tensor(), shape, numbers, debugContext);
  }
  /// Adds a constant from the bits of halves.
  Tensor addConstantHalf(const Type &type, ArrayRef<std::size_t> shape, std::uint16_t bits,
                         const DebugContext &debugContext = {});
  Tensor addConstantHalf(const Type &type, ArrayRef<std::size_t> shape, const std::uint16_t *bits,
                         const DebugContext &debugContext = {}) {
    return addConstantHalves(type, shape, emu::Numbers(bits, emu::product(shape)), debugContext);
  }

  /// An unsigned scalar that holds each replica's index, and needs a tile.
  Tensor addReplicationIndexConstant(const DebugContext &debugContext = {});

  Tensor clone(const Tensor &tensor, const DebugContext &debugContext = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
  Tensor clone(const Type &type, const Tensor &tensor, const DebugContext &debugContext = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
  Tensor cloneN(const Tensor &tensor, std::size_t n, const DebugContext &debugContext = {},
                TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
  Tensor cloneN(const Type &type, const Tensor &tensor, std::size_t n, const DebugContext &debugContext = {},
                TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);

  EMU_DEFERRED void setTileMapping(const Tensor &tensor, unsigned tile, EMU_CALLER);
  EMU_DEFERRED void setTileMapping(VertexRef vertex, unsigned tile, EMU_CALLER);
  void setTileMapping(const Tensor &tensor, const TileToTensorMapping &mapping, EMU_CALLER);
  TileToTensorMapping getTileMapping(const Tensor &tensor, bool requireComplete = true, EMU_CALLER) const;
  TileToTensorMapping getTileMapping(const Tensor &tensor, bool *isComplete, EMU_CALLER) const;
  std::vector<std::vector<Interval>> getSortedContiguousRegions(const Tensor &tensor,
                                                                ArrayRef<Interval> regions,
                                                                bool removeAliasedIntervals = false,
                                                                std::vector<std::size_t> *aliases = nullptr,
                                                                EMU_CALLER) const;
  void reorderToSimplify(Tensor *tensor, ArrayRef<Tensor *> others, bool requireSimplestOrder = true,
                         EMU_CALLER) const {
    const std::vector<Tensor> reordered = reorder(*tensor, others, requireSimplestOrder, caller);
    *tensor = reordered[0];
    for (std::size_t i = 0; i < others.size(); ++i)
      *others[i] = reordered[i + 1];
  }

  EMU_DEFERRED ComputeSet addComputeSet(const DebugContext &debugContext = {});
  EMU_DEFERRED VertexRef addVertex(ComputeSet computeSet, StringRef vertexType, EMU_CALLER);
  EMU_DEFERRED VertexRef addVertex(ComputeSet computeSet, StringRef vertexType,
                                   ArrayRef<ConnectionDesc> connections, EMU_CALLER);
  EMU_DEFERRED void connect(FieldRef field, const Tensor &tensor, EMU_CALLER);
  EMU_DEFERRED void connect(FieldRef field, ArrayRef<Tensor> rows, EMU_CALLER);
  template <typename T, emu::Require<emu::IsNumber<T>::value> = 0>
  void connect(FieldRef field, T value, EMU_CALLER) {
    connectNumber(field, value, caller);
  }
  EMU_DEFERRED void setFieldSize(FieldRef field, std::size_t size, EMU_CALLER);
  EMU_CACHED std::size_t getMaxFieldDim(StringRef vertexType, StringRef field, unsigned dimension,
                                        EMU_CALLER) const;
  EMU_CACHED double getMaxVertexFieldValue(StringRef vertexType, StringRef field, EMU_CALLER) const;

  /// Sets a field of a vertex's state, or what a tensor holds when the engine starts.
  template <typename T, emu::Require<emu::IsNumber<T>::value> = 0>
  void setInitialValue(const emu::Remote &fieldOrTensor, T value, EMU_CALLER) {
    initialise(fieldOrTensor, emu::Number(value), caller);
  }
  template <typename T>
  void setInitialValue(const emu::Remote &fieldOrTensor, std::initializer_list<T> values, EMU_CALLER) {
    initialise(fieldOrTensor, emu::Numbers(values), caller);
  }
  template <typename = void, typename C, emu::RequireNumbers<C> = 0>
  void setInitialValue(const emu::Remote &fieldOrTensor, const C &values, EMU_CALLER) {
    initialise(fieldOrTensor, emu::Numbers(values), caller);
  }
  /// The same, from the bits of halves.
  EMU_DEFERRED void setInitialValueHalf(const emu::Remote &fieldOrTensor, std::uint16_t bits, EMU_CALLER);
  void setInitialValueHalf(const emu::Remote &fieldOrTensor, ArrayRef<std::uint16_t> bits, EMU_CALLER) {
    initialiseHalves(fieldOrTensor, emu::Numbers(bits), caller);
  }

  EMU_DEFERRED void setPerfEstimate(const VertexRef &vertex, std::uint64_t cycles, EMU_CALLER);
  EMU_DEFERRED void setPerfEstimate(const VertexRef &vertex, std::uint64_t cycles, std::uint64_t flops,
                                    EMU_CALLER);
  void setPerfEstimate(const VertexRef &vertex, const VertexPerfEstimate &estimate, EMU_CALLER) {
    setPerfEstimate(vertex, estimate.cycles, estimate.flops, caller);
  }
  EMU_DEFERRED void setCycleEstimate(const VertexRef &vertex, std::uint64_t cycles, EMU_CALLER);

  Function addFunction(const program::Program &program, EMU_CALLER);
  void createHostWrite(StringRef handle, const Tensor &tensor, bool /* rearrangeOnHost */ = false,
                       EMU_CALLER);
  void createHostRead(StringRef handle, const Tensor &tensor, bool /* rearrangeOnHost */ = false, EMU_CALLER);
  DataStream addHostToDeviceFIFO(StringRef handle, const Type &type, std::size_t numElements,
                                 ReplicatedStreamMode mode = ReplicatedStreamMode::REPLICATE,
                                 const OptionFlags &options = {}, EMU_CALLER);
  DataStream addDeviceToHostFIFO(StringRef handle, const Type &type, std::size_t numElements,
                                 const OptionFlags &options = {}, EMU_CALLER);
  RemoteBuffer addRemoteBuffer(StringRef handle, const Type &type, std::size_t numElements,
                               std::size_t repeats = 1, bool /* rearrangeOnHost */ = false,
                               bool /* optimiseMemory */ = false, EMU_CALLER);
  HostFunction addHostFunction(StringRef handle, ArrayRef<HostFunctionArgument> inputs,
                               ArrayRef<HostFunctionArgument> outputs, EMU_CALLER);

  void serialize(std::ostream &out, SerializationFormat format, EMU_CALLER) const;
  void serialize(std::ostream &out, ArrayRef<program::Program> /* programs */, SerializationFormat format,
                 EMU_CALLER) const;
  void outputComputeGraph(std::ostream &out, ArrayRef<program::Program> programs = {}, EMU_CALLER) const;
  void outputVertexGraph(std::ostream &out, ArrayRef<program::Program> programs = {}, EMU_CALLER) const;

private:
  EMU_CALLS(reorderToSimplify)
  std::vector<Tensor> reorder(const Tensor &tensor, ArrayRef<Tensor *> others, bool requireSimplestOrder,
                              emu::Caller caller) const;
  void addCodeletSource(StringRef source, StringRef flags, emu::Caller caller);
  void addCodeletSource(StringRef source, StringRef flags, std::ostream &compileOutput, emu::Caller caller);
  EMU_DEFERRED EMU_CALLS(addConstant) Tensor
      addConstantOf(const Type &type, const Tensor &metadata, ArrayRef<std::size_t> shape, emu::Number value,
                    const DebugContext &debugContext);
  EMU_DEFERRED EMU_CALLS(addConstant) Tensor
      addConstantOf(const Type &type, const Tensor &metadata, ArrayRef<std::size_t> shape,
                    const emu::Numbers &values, const DebugContext &debugContext);
  Tensor addRepeatedConstant(const Type &type, ArrayRef<std::size_t> shape, const emu::Numbers &one,
                             const DebugContext &debugContext);
  EMU_CALLS(addConstantHalf)
  Tensor addConstantHalves(const Type &type, ArrayRef<std::size_t> shape, const emu::Numbers &bits,
                           const DebugContext &debugContext);
  EMU_DEFERRED EMU_CALLS(connect) void connectNumber(const FieldRef &field, emu::Number value,
                                                     emu::Caller caller);
  EMU_DEFERRED EMU_CALLS(setInitialValue) void initialise(const emu::Remote &target, emu::Number value,
                                                          emu::Caller caller);
  EMU_DEFERRED EMU_CALLS(setInitialValue) void initialise(const emu::Remote &target,
                                                          const emu::Numbers &values, emu::Caller caller);
  EMU_CALLS(setInitialValueHalf)
  void initialiseHalves(const emu::Remote &target, const emu::Numbers &bits, emu::Caller caller);
};

} // namespace poplar
