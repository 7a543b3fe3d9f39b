import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { messageOf, RelayError } from "../contract/errors.ts";
import {
  builtInWorkflowFolder,
  type Environment,
  expandHome,
  openCodeConfigFolder,
} from "../contract/home.ts";
import { suggestion } from "../contract/nearest.ts";
import { oneLine } from "../contract/text.ts";
import { workflowError, workflowLimits } from "../contract/workflows.ts";
import { decodeText } from "./decode-text.ts";
import { isPresent, projectFolders, projectRoot } from "./settings/files.ts";

// Finds and reads workflow files. What they say is checked in `machines/workflow`.

const EXTENSION = /\.ya?ml$/i;

/** Where people put a workflow by mistake, as seen from the right folder. */
const NEARBY_FOLDERS = [
  "workflows",
  "..",
  "../workflows",
  "../workflow",
  "../../.team-relay",
  "../../team-relay",
];

export interface WorkflowFile {
  readonly name: string;
  readonly source: "project" | "user" | "built-in";
  readonly path: string;
  /** Another file in the same folder that gives the same name. */
  readonly duplicate?: string;
  /** Set for a workflow that was sent as text, and so is not on this machine's disk. */
  readonly text?: string;
}

export interface Place {
  readonly env: Environment;
  readonly project: string;
}

/** Where workflows are looked for. If two have the same name, the earlier folder wins. */
function workflowFolders({ env, project }: Place): { source: WorkflowFile["source"]; folder: string }[] {
  return [
    ...projectFolders(project).map((folder) => ({
      source: "project" as const,
      folder: join(folder, ".opencode", "team-relay"),
    })),
    { source: "user", folder: join(openCodeConfigFolder(env), "team-relay") },
    { source: "built-in", folder: builtInWorkflowFolder() },
  ];
}

/** Every workflow that can be named here. It opens none of them. */
export function listWorkflowFiles(place: Place): WorkflowFile[] {
  const all = workflowFolders(place).flatMap(({ source, folder }) =>
    filesIn(folder)
      .filter((file) => EXTENSION.test(file))
      .map((file) => ({ name: file.replace(EXTENSION, ""), source, path: join(folder, file) })),
  );
  return all.flatMap((file) => {
    const [first, second] = all.filter(({ name }) => name === file.name);
    if (first !== file) return [];
    return second && dirname(second.path) === dirname(file.path) ? { ...file, duplicate: second.path } : file;
  });
}

export function findWorkflowFile(name: string, place: Place): WorkflowFile {
  const files = listWorkflowFiles(place);
  const found = files.find((file) => file.name === name.replace(EXTENSION, ""));
  if (found) return found;
  const names = files.map((file) => file.name);
  const advice = adviceOnStrayFile(name, names, place) ?? suggestion(name, names);
  throw new RelayError("NOT_FOUND", `There is no workflow "${oneLine(name, 80)}". ${advice}`);
}

/** For a file that exists, but was given by its path, has another ending, or lies in another folder. */
function adviceOnStrayFile(name: string, names: string[], place: Place): string | undefined {
  const stem = basename(name).replace(EXTENSION, "");
  if (names.includes(stem)) return `Give its name, ${stem}, and not a path.`;
  const filesNamedSo = (folder: string): string[] =>
    filesIn(folder).flatMap((file) => (`${file}.`.startsWith(`${stem}.`) ? join(folder, file) : []));
  const folders = workflowFolders(place).flatMap(({ source, folder }) =>
    source === "built-in" ? [] : folder,
  );
  const [misnamed] = folders.flatMap(filesNamedSo);
  if (misnamed) return `${misnamed} would have to end in .yaml.`;
  for (const folder of folders) {
    const misplaced = NEARBY_FOLDERS.flatMap((nearby) => filesNamedSo(join(folder, nearby)));
    const file = misplaced.find((each) => EXTENSION.test(each));
    if (file) return `Move ${file} to ${folder}.`;
  }
  return undefined;
}

/** The built-in file, even if the project or the user has a workflow of that name. */
export function builtInWorkflowFile(name: string): WorkflowFile {
  return { name, source: "built-in", path: join(builtInWorkflowFolder(), `${name}.yaml`) };
}

/** A workflow that came as text, as if the project had it. */
export function sentWorkflowFile(
  { name, text }: { name: string; text: string },
  project: string,
): WorkflowFile {
  return { name, text, source: "project", path: join(project, ".opencode", "team-relay", `${name}.yaml`) };
}

/** Throws INVALID_WORKFLOW if the file cannot be read as text. */
export function readWorkflowFile({ name, path, duplicate, text }: WorkflowFile): {
  name: string;
  path: string;
  text: string;
} {
  if (duplicate) throw workflowError(path, [{ cause: `${duplicate} exists too. Keep one of the two.` }]);
  try {
    return { name, path, text: text ?? readText(path) };
  } catch (error) {
    throw workflowError(path, [{ cause: messageOf(error) }]);
  }
}

/** The text of a role's `prompt: { file }`, which is relative to the workflow's file. */
export function readPromptFile(workflow: WorkflowFile, file: string, line: number, project: string): string {
  try {
    // Its sender puts each prompt's text into it. Even the refusal of a path would tell them whether that exists here.
    if (workflow.text !== undefined) throw new Error("A workflow that was sent as text may name no file.");
    const named = resolve(dirname(workflow.path), expandHome(file));
    if (!isPresent(named)) throw new Error(`There is no ${named}. A path starts at the workflow's folder.`);
    const path = realpathSync.native(named);
    // A project's workflow can come from anyone, and must not send the user's other files to a model.
    const root = realpathSync.native(projectRoot(project));
    if (workflow.source === "project" && !(path.startsWith(root + sep) && /\.(md|txt)$/i.test(path)))
      throw new Error("A project's workflow may only name a .md or .txt file inside the project.");
    const text = readText(path).trim();
    if (text === "") throw new Error("It is empty.");
    return text;
  } catch (error) {
    const cause = `The prompt file ${oneLine(file, 200)} cannot be used. ${messageOf(error)}`;
    throw workflowError(workflow.path, [{ line, cause }]);
  }
}

function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("It is not a file.");
  if (stats.size > workflowLimits.fileBytes)
    throw new Error(`It is larger than the limit of ${workflowLimits.fileBytes / 1024} KiB.`);
  return decodeText(readFileSync(path)).replace(/\r\n?/g, "\n");
}

/** Without the hidden files that editors and macOS leave behind. */
function filesIn(folder: string): string[] {
  if (!isPresent(folder)) return [];
  try {
    return readdirSync(folder)
      .filter((file) => !file.startsWith("."))
      .sort();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return [];
    throw workflowError(folder, [{ cause: `The folder cannot be read: ${messageOf(error)}` }]);
  }
}
