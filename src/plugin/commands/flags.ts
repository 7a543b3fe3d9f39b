import { RelayError } from "../../contract/errors.ts";
import { landModes } from "../../contract/landing.ts";
import { misspelt } from "../../contract/nearest.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { RunChoices } from "../../contract/runs.ts";

const flags = [...Object.keys(RunChoices.shape), "remote"];

const USAGE = `Usage: /team [--workflow <name>] [--land ${landModes.join("|")}] [--remote] <task>. \`team-relay workflows\` lists the workflows.`;

/** People type one hyphen for two, and autocorrection turns two into a dash. */
const FLAG = /^\s*(?:--?|[–—])([a-z]+)(?=[=:\s]|$)/i;
const HELP = /^\s*(?:(?:--?|[–—])?help|-h|-?\?)\s*$/i;
const VALUE = /^(?:=|:\s*|\s+)(?:"([^"]+)"|'([^']+)'|(?!--)(\S+))(?=\s|$)/;

/** Also one with a digit or two missing, which is to be refused and not read as a word of the text. */
const RUN_ID = /^\s*(run-[0-9a-f]{6,})[:,]?(?=\s|$)/;

/** Splits off the id of a run with which the text begins. */
export function splitRunId(typed: string): { runId: string | undefined; text: string } {
  const [written = "", runId] = RUN_ID.exec(typed) ?? [];
  return { runId, text: typed.slice(written.length).trim() };
}

/** Splits what follows `/team` into its leading flags and the task, which stays as typed. `--` ends the flags. */
export function splitFlags(typed: string): RunChoices & { task: string; remote?: true } {
  const given: Record<string, string | undefined> = {};
  let rest = typed;
  for (let match = FLAG.exec(rest); match; match = FLAG.exec(rest)) {
    const [spelling, flag = ""] = match;
    const meant = flag === "w" ? "workflow" : misspelt(flag, flags);
    if (meant) refuse(`There is no flag ${spelling.trim()}. Did you mean --${meant}?`);
    // A task may well begin with another program's flag.
    if (!flags.includes(flag)) break;
    if (flag in given) refuse(`--${flag} is given twice.`);
    if (flag === "remote") {
      given[flag] = "";
      rest = rest.slice(spelling.length);
      if (/^[=:]/.test(rest)) refuse("--remote takes no value.");
      continue;
    }
    const [written, ...values] =
      VALUE.exec(rest.slice(spelling.length)) ?? refuse(`--${flag} needs a value.`);
    given[flag] = values.find(Boolean);
    rest = rest.slice(spelling.length + written.length);
  }
  if (HELP.test(rest)) throw new RelayError("INVALID_INPUT", USAGE);
  const task = rest.replace(/^\s*--(?=\s)/, "").trim();
  return { ...parseArguments(RunChoices, given), task, ...("remote" in given && { remote: true }) };
}

function refuse(cause: string): never {
  throw new RelayError("INVALID_INPUT", `${cause} If the task itself starts with that, put -- before it.`);
}
