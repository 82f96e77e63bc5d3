/** The exports of @emu/gcl that C++ has under no such name, each with the reason. */
export default {
  addCodelets: "GCL has none",
  "CommGroup.toString": "operator<<",
};
