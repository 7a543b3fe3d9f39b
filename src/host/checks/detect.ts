import { posix } from "node:path";
import type { Environment } from "../../contract/home.ts";
import type { PythonEnvironment, Update } from "../environment/record.ts";
import { commandShell, shellQuote } from "../shell-quote.ts";
import type { Commands, Search } from "./detection/commands.ts";
import { ecosystems } from "./detection/ecosystems.ts";
import { Folder } from "./detection/folder.ts";

/** What a project's manifests say of how to test it. Each command runs in the project's folder. */
export interface Detected {
  readonly checks: string[];
  /** Lint and typecheck scripts, which count only if they end, pass and change no file before the change. */
  readonly trialChecks: string[];
  readonly setup: string[];
  readonly updates: Update[];
  readonly python: PythonEnvironment[];
}

type Found = Commands & { readonly folder: Folder; readonly ecosystem: string };

/** How far below the project a manifest is looked for. */
const MAX_DEPTH = 3;
/** A manifest in one of these is not the project's own. */
export const foreignFolder =
  /^(\..*|venv|docs?|examples?|samples?|demos?|templates?|(__)?fixtures?(__)?|testdata|vendor|third[-_]?party|external|deps|bench(es|marks?)?)$|\p{Cc}/iu;

/** Subfolders count only if the project's own folder has no check. */
export async function detect(place: { root: string; project: string }, env: Environment): Promise<Detected> {
  const search = { project: await Folder.read(place, env), env };
  const found = await findBelow(search.project, search, MAX_DEPTH);
  const inFolder = (folder: Folder, command: string): string => commandIn(folder, search.project, command);
  const commands = (pick: (each: Found) => readonly (string | false | undefined)[]): string[] => [
    ...new Set(
      found.flatMap((each) =>
        pick(each).flatMap((command) => (command ? inFolder(each.folder, command) : [])),
      ),
    ),
  ];
  const installs = found.flatMap(({ install, folder }) =>
    install ? inFolder(install.folder ?? folder, install.command) : [],
  );
  const updates = found.flatMap(({ folder, updates: own = [] }) =>
    own.map(({ command, inputs }) => ({ command: inFolder(folder, command), inputs })),
  );
  // Where subfolders have Python tests, an environment for the project as a whole would only hide theirs.
  const tested = found.filter(({ ecosystem, check }) => ecosystem === "python" && check);
  const python = (tested.length > 0 ? tested : found).flatMap((each) => each.python ?? []);
  return {
    checks: commands(({ check }) => [check]),
    trialChecks: commands(({ trials = [] }) => trials),
    setup: [...new Set(installs), ...commands(({ build }) => [build])],
    updates,
    python: python.filter(
      (each, index) => python.findIndex(({ interpreter }) => interpreter === each.interpreter) === index,
    ),
  };
}

/** The command that, run in the project, runs this one in that folder. */
export function commandIn(folder: Folder, project: Folder, command: string): string {
  const way = posix.relative(`/${project.path}`, `/${folder.path}`);
  return way ? `cd ${shellQuote(way.replace(/^-/, "./-"), commandShell)} && ${command}` : command;
}

async function findBelow(folder: Folder, search: Search, depth: number): Promise<Found[]> {
  const found = await findIn(folder, search);
  if (found.some(({ check }) => check)) return found;
  const names = new Set(folder.files.flatMap((file) => /^([^/]+)\//.exec(file)?.[1] ?? []));
  const below: Found[] = [];
  for (const name of depth > 0 ? [...names].sort() : [])
    if (!foreignFolder.test(name)) below.push(...(await findBelow(folder.below(name), search, depth - 1)));
  // A subfolder with no tests in it or below it needs no setup.
  return folder === search.project || below.length > 0 ? [...found, ...below] : [];
}

async function findIn(folder: Folder, search: Search): Promise<Found[]> {
  const found: Found[] = [];
  for (const [ecosystem, { manifests, isFallback, commands }] of Object.entries(ecosystems)) {
    const each = folder.has(...manifests) ? await commands(folder, search) : undefined;
    const isSpare = isFallback && found.some(({ check }) => check);
    if (each) found.push({ ...each, ...(isSpare && { check: undefined }), folder, ecosystem });
  }
  return found;
}
