import type { z } from "zod";
import { suggestion } from "../../contract/nearest.ts";
import { isRecord } from "../../contract/records.ts";
import { Settings } from "../../contract/settings/schema.ts";
import { oneLine } from "../../contract/text.ts";
import { RoleDefinition, workflowLimits } from "../../contract/workflows.ts";
import { stageKinds } from "../stages/kinds.ts";
import type { Issue } from "./issues.ts";
import { reservedNames } from "./routes.ts";
import { ROLE_NAME, STAGE_NAME, stageSchemas, WorkflowDocument } from "./schema.ts";

/** A worker with one of these names could pass for somebody else in the team's room. */
const reservedRole = /^(manager|user|person|human|system|relay|ses_.*)$/;

/** What keeps a file's content from having the shape of a workflow. */
export function shapeIssuesOf(written: unknown): Issue[] {
  if (written === null)
    return [
      {
        path: [],
        cause: "It is empty. The least that it needs is `stages: { building: { kind: implement } }`.",
      },
    ];
  const names = [
    ...nameIssues(written, "stages", issueWithStageName),
    ...nameIssues(written, "roles", issueWithRoleName),
  ];
  if (names.length > 0) return names;
  return (WorkflowDocument.safeParse(written).error?.issues ?? []).flatMap((issue) =>
    explain(issue, written),
  );
}

function nameIssues(
  written: unknown,
  section: "stages" | "roles",
  issueWith: (name: string) => string | undefined,
): Issue[] {
  const entries = valueAt(written, [section]);
  if (!isRecord(entries)) return [];
  const names = Object.keys(entries);
  if (names.length > workflowLimits[section])
    return [
      {
        path: [section],
        cause: `It has ${names.length} ${section}, and the limit is ${workflowLimits[section]}.`,
      },
    ];
  if (names.length === 0 && section === "stages") return [{ path: [section], cause: "It has no stage." }];
  return names.flatMap((name) => {
    const cause = issueWith(name);
    return cause ? { path: [section, name], cause } : [];
  });
}

function issueWithStageName(name: string): string | undefined {
  if (!STAGE_NAME.test(name))
    return `${shown(name)} cannot name a stage. Use up to 40 letters from a to z, digits, - and _, with a letter first.`;
  if (reservedNames.includes(name) || name in Object.prototype)
    return `The name ${name} is reserved. Give the stage another.`;
  return undefined;
}

function issueWithRoleName(name: string): string | undefined {
  if (!ROLE_NAME.test(name))
    return `${shown(name)} cannot name a role. Use up to 32 small letters, digits, - and _, with a letter first. An ending such as -2 is for a role's further workers.`;
  if (reservedRole.test(name) || name in Object.prototype)
    return `The name ${name} is reserved. Give the role another.`;
  return undefined;
}

function explain(issue: z.core.$ZodIssue, written: unknown): Issue[] {
  const path = issue.path.map(String);
  const value = valueAt(written, path);
  const name = path.join(".") || "The content";
  if (issue.code === "unrecognized_keys") {
    const { noun, keys } = keysAt(written, path);
    return issue.keys.slice(0, 20).map((key) => {
      const isCutOff = valueAt(value, [key]) === null && key.includes(" ");
      const advice = isCutOff
        ? "Between { and }, text with a comma needs quotes."
        : (placeOf(key, path, keys) ?? suggestion(key, keys));
      return { path: [...path, key], cause: `${shown(key)} is not ${noun}. ${advice}` };
    });
  }
  if (path.length === 3 && path[0] === "stages" && path[2] === "kind") {
    const what =
      value === undefined ? `The stage ${path[1]} has no kind` : `${shown(value)} is not a kind of stage`;
    return [
      {
        path,
        cause: `${what}. ${suggestion(typeof value === "string" ? value : "", Object.keys(stageKinds))}`,
      },
    ];
  }
  if (value === undefined) return [{ path, cause: `${name} is missing.` }];
  return [{ path, cause: `${name} is ${shown(value)}, but ${issue.message}.` }];
}

/** Where a key belongs that means something, but not at this path. */
function placeOf(key: string, [section, , option]: string[], keys: string[]): string | undefined {
  if (section === undefined && key === "name") return "The file's name is the workflow's. Remove this line.";
  if (section === undefined && Object.hasOwn(Settings.shape, key))
    return "It is a setting, and belongs in team-relay.json.";
  const hasWorkers = keys.includes("role") || keys.includes("roles");
  if (section !== "stages" || option || !hasWorkers || !Object.hasOwn(RoleDefinition.shape, key))
    return undefined;
  const brief = key === "prompt" ? " For words that only this stage needs, use `brief`." : "";
  return `It is an option of a role, under \`roles\`.${brief}`;
}

function keysAt(written: unknown, [section, name = "", option]: string[]): { noun: string; keys: string[] } {
  if (section === undefined)
    return { noun: "a key of a workflow", keys: Object.keys(WorkflowDocument.shape) };
  if (section === "roles")
    return option
      ? { noun: "a source of a prompt", keys: ["file", "agent"] }
      : { noun: "an option of a role", keys: Object.keys(RoleDefinition.shape) };
  const kind = String(valueAt(written, [section, name, "kind"]));
  return option === "on"
    ? { noun: `an outcome of ${kind}`, keys: Object.keys(stageKinds[kind]?.outcomes ?? {}) }
    : { noun: `an option of ${kind}`, keys: Object.keys(stageSchemas.get(kind)?.shape ?? {}) };
}

function valueAt(written: unknown, path: readonly string[]): unknown {
  return path.reduce(
    // A lone value stands for a list of one.
    (value, step) => (step === "0" && !Array.isArray(value) ? value : Reflect.get(Object(value), step)),
    written,
  );
}

/** With aliases a collection can contain itself, so it is only named. */
function shown(value: unknown): string {
  if (value === null) return "empty";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return typeof value === "string" ? `"${oneLine(value, 80)}"` : String(value);
}
