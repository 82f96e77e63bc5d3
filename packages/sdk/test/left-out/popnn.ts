/** The exports of @emu/popnn that C++ has under no such name, each with the reason. */
export default {};
