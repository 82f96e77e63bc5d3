// Makes as many calls as its argument says. Each makes an object that the program drops, and none adds to the
// graph.
#include <poplar/Graph.hpp>

using namespace poplar;

int main(int, char **arguments) {
  Graph graph(Target::createIPUTarget(1, "ipu2"));
  const Tensor matrix = graph.addVariable(FLOAT, {1000, 1000});
  const unsigned long calls = std::stoul(arguments[1]);
  for (unsigned long made = 0; made < calls; made += 10) {
    const Tensor row = matrix[made % 1000], part = row.slice(made % 990, made % 990 + 10);
    const program::Sequence prog{program::Copy(part, row.reverse(0).slice(0, 10))};
    // One call in ten waits for its answer.
    if (concat(part, part).reshape({2, 10}).transpose().dim(0) != 10)
      return EXIT_FAILURE;
  }
}
