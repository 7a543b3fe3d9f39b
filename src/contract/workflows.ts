import { z } from "zod";
import { RelayError } from "./errors.ts";
import { list, model, section, word } from "./settings/values.ts";
import { firstLines, listedCommands, oneLine } from "./text.ts";

export const DEFAULT_WORKFLOW = "team";

/** `fileBytes` holds for a workflow's file and for each prompt file. */
export const workflowLimits = {
  fileBytes: 64 * 1024,
  stages: 50,
  roles: 20,
  placeholders: 20,
  candidates: 8,
};

const SHOWN_ISSUES = 20;

/** What a worker may do to the files in its directory. */
export const Access = z.enum(["read", "write"], { error: "must be read or write" });
export type Access = z.infer<typeof Access>;

/** What a worker must hand in at the end of an assignment. */
export const HandInKind = z.enum(["plan", "tests", "work", "choice", "verdict", "answer"]);
export type HandInKind = z.infer<typeof HandInKind>;

export function accessFor(handIn: HandInKind): Access {
  return handIn === "work" || handIn === "tests" ? "write" : "read";
}

/** One stage of a workflow. Its other fields are the options of its kind. */
export const Stage = z.looseObject({
  name: z.string(),
  kind: z.string(),
  /** The stages to which outcomes lead, where that is not the default. */
  on: z.record(z.string(), z.string()).optional(),
});
export type Stage = z.infer<typeof Stage>;

/** A workflow as a run freezes it. Its roles are frozen with the run's settings. */
export const Workflow = z.object({ name: z.string(), stages: z.tuple([Stage], Stage) });
export type Workflow = z.infer<typeof Workflow>;

/** As OpenCode's own config names a file, or nothing but a file's path, which would tell a model nothing. */
const PROMPT_FILE = /^(?:\{file:(.+)\}|@?(\S+\.(?:md|txt)))$/i;

const promptSource = z.preprocess(
  (value) => {
    const [, spelledOut, bare] = (typeof value === "string" && PROMPT_FILE.exec(value.trim())) || [];
    const file = spelledOut ?? bare;
    return file ? { file } : value;
  },
  z.union([word(), section({ file: word() }), section({ agent: word() })], {
    error: "must be text, { file: <path> } or { agent: <name> }",
  }),
);

/** A role as a workflow's file defines it. */
export const RoleDefinition = section({
  prompt: promptSource
    .optional()
    .describe("What the role is told: text, a file relative to this one, or one of your OpenCode agents."),
  access: Access.optional().describe("With `read`, no stage may let it edit files."),
  model: model()
    .optional()
    .describe("The role's `provider/model`. Unset: its agent's model, or else the manager's."),
  variant: word().optional().describe("The variant of `model`, such as `high`."),
  fallback: list(model()).optional().describe("Models to switch to, in order, when a provider fails."),
  escalate: list(model())
    .optional()
    .describe("Stronger models, in order, for when a round fails on the same tests as the last."),
});
export type RoleDefinition = z.infer<typeof RoleDefinition>;

/** A workflow's file once it has been checked, with what a host must know to prepare a run of it. */
export const ReadWorkflow = z.object({
  workflow: Workflow,
  description: z.string(),
  /** Those that its stages use, each with the line of its prompt. */
  roles: z.array(RoleDefinition.extend({ name: z.string(), line: z.number() })),
  /** The shell commands that the file itself names. */
  commands: z.array(z.string()),
  /** The models that its stages name. */
  models: z.array(z.string()),
  changesFiles: z.boolean(),
  /** The stages that cannot work in place. */
  needIsolation: z.array(z.string()),
  /** Without this it needs no setup. */
  runsCommands: z.boolean(),
  runsProjectChecks: z.boolean(),
});
export type ReadWorkflow = z.infer<typeof ReadWorkflow>;

/** The sentences with which a start names its workflow, unless that is the usual one, and the commands in it. */
export function describeWorkflow(
  { name, source, path }: { name: string; source: string; path: string },
  commands: readonly string[],
): string[] {
  const origin = source === "built-in" ? "" : `, from ${path}`;
  return [
    name === DEFAULT_WORKFLOW && !origin ? "" : `Workflow: ${name}${origin}.`,
    commands.length > 0 ? `It runs ${listedCommands(commands)}.` : "",
  ].filter(Boolean);
}

export function workflowError(path: string, issues: readonly { line?: number; cause: string }[]): RelayError {
  const lines = issues
    .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
    .map(({ line, cause }) => `${line ? `line ${line}: ` : ""}${oneLine(cause, 1000)}`);
  return new RelayError(
    "INVALID_WORKFLOW",
    [`Wrong workflow in ${path}:`, ...firstLines(lines, SHOWN_ISSUES)].join("\n- "),
  );
}
