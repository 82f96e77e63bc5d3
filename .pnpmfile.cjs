// pnpm announces a script on stdout, which would spoil `pnpm emu run --json | …`. The `reporter` setting would
// silence installs too, so it is set for these scripts alone.
const QUIET_SCRIPTS = ["demo", "emu", "bench", "conformance", "replay"];

function updateConfig(config) {
  const [command, argument] = process.argv.slice(2).filter((word) => !word.startsWith("-"));
  const script = command === "run" ? argument : command;
  return QUIET_SCRIPTS.includes(script) ? { ...config, reporter: "silent" } : config;
}

module.exports = { hooks: { updateConfig } };
