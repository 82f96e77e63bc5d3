/** The exports of @emu/poputil that C++ has under no such name, each with the reason. */
export default {};
