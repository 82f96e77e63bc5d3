/** The exports of @emu/popops that C++ has under no such name, each with the reason. */
export default {};
