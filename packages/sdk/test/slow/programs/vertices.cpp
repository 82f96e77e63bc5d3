// Codelets, and the vertices that are made of them.
#include "check.hpp"

#include <poputil/VertexTemplates.hpp>

using namespace poplar;
using namespace poplar::program;

struct Vertices : Bench {
  Vertices() {
    CHECK(graph.addCodelets("codelets.cpp", CodeletFileType::Auto, "-DBIAS=100"));
    prog.add(Execute(cs));
  }
  ComputeSet cs = graph.addComputeSet("step");
};

TEST(fieldsTakeTensorsRowsAndNumbers) {
  Vertices v;
  const Tensor data = v.variable<float>(FLOAT, {2}, {1, 2}), rows = v.variable<int>(INT, {3}, {1, 2, 4});
  const Tensor sums = v.variable<int>(INT, {2}, {0, 0});
  const VertexRef scale = v.graph.addVertex(v.cs, poputil::templateVertex("Scale", FLOAT),
                                            {{"data", data}, {"factor", 3}, {"isLoud", false}});
  v.graph.setInitialValue(scale["offsets"], std::vector<double>{0.5, 0.25});
  v.graph.setPerfEstimate(scale, 20);
  const VertexRef whole =
      v.graph.addVertex(v.cs, "SumRows", {{"rows", {rows, rows.slice(0, 1)}}, {"sum", sums[0]}});
  const VertexRef byRow = v.graph.addVertex(v.cs, "SumRows");
  v.graph.setFieldSize(byRow["rows"], 1);
  v.graph.connect(byRow["rows"][0], rows.slice(1, 3));
  v.graph.connect(byRow[std::string("sum")], sums[1]);
  for (const VertexRef &vertex : {scale, whole, byRow})
    v.graph.setTileMapping(vertex, 1);
  CHECK_EQUAL(v.read<float>(data), {3.5, 6.25});
  CHECK_EQUAL(v.read<int>(sums), {108, 106});
}

TEST(aVertexPrintsToItsOwnStream) {
  Vertices v;
  const VertexRef scale =
      v.graph.addVertex(v.cs, "Scale<float>", {{"data", v.variable<float>(FLOAT, {1}, {1})}});
  v.graph.connect(scale["factor"], 2.0);
  v.graph.setInitialValue(scale["offsets"], {0.f});
  v.graph.setInitialValue(scale["isLoud"], true);
  v.graph.setTileMapping(scale, 2);
  std::stringstream printed;
  Engine engine(v.graph, v.prog);
  engine.setPrintStream(printed);
  engine.run();
  CHECK_EQUAL(printed.str(), "[tile 2] scaled 1\n");
}

TEST(codeletsAreAddedOnce) {
  Vertices v;
  CHECK(!v.graph.addCodelets({"codelets.cpp"}, "-DBIAS=100"));
  std::stringstream source(
      "#include <poplar/Vertex.hpp>\nstruct Idle : poplar::Vertex { void compute() { int spare; } };"),
      output;
  v.graph.addCodelets(source, "-Wall", output);
  CHECK(v.graph.hasCodelet("Idle"));
  CHECK_CONTAINS(output.str(), "spare");
}

TEST(mistakesHaveTheirClasses) {
  Vertices v;
  CHECK_THROWS(file_load_error, "read-failed", v.graph.addCodelets("absent.cpp"));
  CHECK_THROWS(graph_program_compilation_error, "compile-failed", v.graph.addCodelets("codelets.cpp"));
  CHECK_THROWS(unknown_vertex_type, "unknown-vertex", v.graph.addVertex(v.cs, "Sum"));
  const VertexRef vertex = v.graph.addVertex(v.cs, "SumRows");
  CHECK_THROWS(unknown_field, "unknown-field", vertex["total"]);
  CHECK_THROWS(type_error, "type-mismatch",
               v.graph.connect(vertex["sum"], v.variable<float>(FLOAT, {}, {0})));
}

TEST(theEnvironmentTurnsOnTheSanitizer) {
  Vertices v;
  const unsigned line = __LINE__ + 1;
  const Tensor out = v.graph.addVariable(INT, {3}, VariableMappingMethod::LINEAR);
  const ComputeSet faulty = v.graph.addComputeSet("faulty");
  v.graph.setTileMapping(v.graph.addVertex(faulty, "Overrun", {{"out", out.slice(0, 2)}}), 0);
  Engine(v.graph, Execute(faulty)).run();
  setenv("POPLAR_ENGINE_OPTIONS", R"({"check":"true"})", 1);
  const std::string message =
      thrownBy<application_runtime_error>(__LINE__, [&] { Engine(v.graph, Execute(faulty)).run(); });
  unsetenv("POPLAR_ENGINE_OPTIONS");
  CHECK_CONTAINS(message, "[out-of-bounds]");
  CHECK_CONTAINS(message, "vertices.cpp:" + std::to_string(line));
  CHECK_CONTAINS(message, "codelets.cpp:");
}
