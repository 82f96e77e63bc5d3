/** The exports of @emu/poprand that C++ has under no such name, each with the reason. */
export default {};
