const killsByName = /^(pkill|killall5?)$/;
const findsByName = /(\$\(|`)\s*(pgrep|pidof|ps)\b/;

/**
 * Whether a command ends processes that it does not give by their ids, which may be the user's or OpenCode itself.
 * `programs` are those of its words that may be run, as names.
 */
export function killsBlindly(programs: readonly string[], words: readonly string[]): boolean {
  return programs.some((program, at) => {
    const args = words.slice(at + 1);
    if (program === "taskkill") return args.some((arg) => /^[/-]+(im|fi)$/i.test(arg));
    if (program === "pkill" && args.includes("-P")) return false;
    if (program !== "kill") return killsByName.test(program) && args.length > 0;
    // After a signal, -1 stands for every process.
    const killsAll = args.length > 1 && args.at(-1) === "-1";
    return killsAll || programs.slice(0, at).includes("xargs") || args.some((arg) => findsByName.test(arg));
  });
}
