/** The exports of @emu/popdist that C++ has under no such name, each with the reason. */
export default {
  executeOnInstances: "registerCommunicator",
};
