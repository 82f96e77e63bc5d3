/** The exports of @emu/poplin that C++ has under no such name, each with the reason. */
export default {};
