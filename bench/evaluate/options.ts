import { parseArgs } from "node:util";
import { messageOf, RelayError } from "../../src/contract/errors.ts";

export const usage = `Usage: npm run evaluate -- <repository> <commit>... [options]

  --workflow <name>  A workflow to run. May be repeated. Default: team, and with --gate also fix
  --model <model>    The provider/model of the plain agent, and of every role that has none
  --check <command>  The command that runs the tests. May be repeated. Default: as for a run
  --setup <command>  The command that prepares a checkout. May be repeated. Default: as for a run
  --minutes <n>      How long one attempt may take. Default: 30
  --no-baseline      Leave out the plain agent
  --skip-unusable    Go on without the commits that cannot be replayed
  --gate             Ask no model: hand in the real fix and seeded wrong ones, and count what is accepted`;

const MAX_MINUTES = 7 * 24 * 60;

export interface Options {
  readonly repository: string;
  readonly commits: readonly string[];
  readonly workflows: readonly string[];
  readonly model: string | undefined;
  /** The settings that were given as flags. */
  readonly commands: { readonly checks?: string[]; readonly setup?: string[] };
  readonly attemptMs: number;
  readonly baseline: boolean;
  readonly skipUnusable: boolean;
  readonly gate: boolean;
}

export function parseOptions(args: readonly string[]): Options {
  const { values, positionals } = parseFlags(args);
  const { gate = false, model, check, setup, workflow = gate ? ["team", "fix"] : ["team"] } = values;
  const [repository, ...commits] = positionals;
  const minutes = Number(values.minutes ?? 30);
  if (!repository || commits.length === 0) throw badUsage("Name a repository and at least one commit.");
  if (!(minutes > 0 && minutes <= MAX_MINUTES))
    throw badUsage(`--minutes must be a number above 0, and at most ${MAX_MINUTES}.`);
  if (gate && model) throw badUsage("--gate asks no model, so leave out --model.");
  return {
    repository,
    commits,
    workflows: [...new Set(workflow)],
    model,
    commands: { ...(check && { checks: check }), ...(setup && { setup }) },
    attemptMs: Math.ceil(minutes * 60_000),
    baseline: !values["no-baseline"],
    skipUnusable: values["skip-unusable"] ?? false,
    gate,
  };
}

function parseFlags(args: readonly string[]) {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const list = { ...text, multiple: true } as const;
  try {
    return parseArgs({
      args: [...args],
      allowPositionals: true,
      options: {
        workflow: list,
        model: text,
        check: list,
        setup: list,
        minutes: text,
        "no-baseline": flag,
        "skip-unusable": flag,
        gate: flag,
      },
    });
  } catch (error) {
    throw badUsage(messageOf(error));
  }
}

function badUsage(cause: string): RelayError {
  return new RelayError("INVALID_INPUT", `${cause}\n\n${usage}`);
}
