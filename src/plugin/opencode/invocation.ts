// How this OpenCode was started. A plugin is not told, so it reads the command line.

const oneShotCommands =
  "run models debug export import session stats agent mcp auth providers plugin plug github pr db generate upgrade uninstall".split(
    " ",
  );

/** A process that ends with its own command must not take on work that outlasts it. */
export function isOneShot(argv: readonly string[]): boolean {
  return argv.slice(2).some((argument) => oneShotCommands.includes(argument));
}

export function answersPromptsItself(argv: readonly string[]): boolean {
  return argv.some((argument) => /^--(auto|yolo|dangerously-skip-permissions)(=true)?$/.test(argument));
}
