/** Finds what would break a command line that was written against a release's `--help`. */

/** What a flag takes: nothing, any value, or one of some choices; and its default, where the help gives one. */
interface Flag {
  readonly takesValue: boolean;
  readonly choices: readonly string[] | undefined;
  readonly fallback: string | undefined;
}

function flagsOf(help: string): Map<string, Flag> {
  const entries = help.replace(/\n {3,}/g, " ").matchAll(/^ {2}(-[\w-]+(?:, -[\w-]+)*)( <\S+>)?(.*)$/gm);
  return new Map(
    [...entries].flatMap(([, names, value, description]) => {
      const flag = {
        takesValue: value !== undefined,
        choices: /choices: ((?:"[^"]*"(?:, )?)+)/.exec(description)?.[1].match(/"[^"]*"/g) ?? undefined,
        fallback: /default: ("[^"]*"|\d+)\)/.exec(description)?.[1],
      };
      return names.split(", ").map((name) => [name, flag] as const);
    }),
  );
}

/** The command's name, and the least and the most arguments that it takes. */
function usageOf(help: string): { command: string; least: number; most: number } {
  const words = help
    .split("\n")[0]
    .split(" ")
    .slice(1)
    .filter((word) => word !== "[options]");
  const operands = words.filter((word) => /^[<[]/.test(word));
  return {
    command: words.filter((word) => !operands.includes(word)).join(" "),
    least: operands.filter((word) => word.startsWith("<")).length,
    most: operands.some((word) => word.includes("...")) ? Infinity : operands.length,
  };
}

export function findHelpBreaks(released: string, today: string): string[] {
  const [before, after] = [released, today].map(usageOf);
  if (after.command !== before.command) return [`${before.command}: is gone`];
  const flags = flagsOf(today);
  const problems = [...flagsOf(released)].flatMap(([name, old]) => {
    const flag = flags.get(name);
    if (!flag) return `${name} is gone`;
    if (flag.takesValue !== old.takesValue) return `${name} ${old.takesValue ? "takes no" : "needs a"} value`;
    if (flag.choices && !old.choices?.every((choice) => flag.choices?.includes(choice)))
      return `${name} takes fewer values`;
    return old.fallback && flag.fallback !== old.fallback ? `${name} has another default` : [];
  });
  if (after.least > before.least) problems.push("needs more arguments");
  if (after.most < before.most) problems.push("takes fewer arguments");
  return problems.map((problem) => `${before.command}: ${problem}`);
}
