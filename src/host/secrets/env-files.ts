import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { projectRoot } from "../../client/settings/files.ts";
import type { Environment } from "../../contract/home.ts";
import { dependencyFolders } from "../workspace/worktrees/extras.ts";

const DEEPEST_FOLDER = 3;
const MOST_FOLDERS = 1000;
const LARGEST_FILE_BYTES = 1024 * 1024;

const envFile = /^\.env(rc)?($|[._-])|\.env$|^\.dev\.vars$/;
/** These hold placeholders. */
const template = /[._-](example|sample|template|dist)($|\.)/;

/** Whether a file of this name is an env file with real values. */
export function holdsSecrets(name: string): boolean {
  return envFile.test(name) && !template.test(name);
}

function isSkipped(folder: string): boolean {
  return folder.startsWith(".") || dependencyFolders.has(folder);
}

/** The variables of each env file in a project and in the repository around it. One that cannot be read is left out. */
export async function readEnvFiles(project: string): Promise<Environment[]> {
  const folders = new Set([project, projectRoot(project)]);
  const files = new Set((await Promise.all([...folders].map(envFilesBelow))).flat());
  return Promise.all([...files].map((file) => readVariables(file).catch(() => ({}))));
}

/** Nearest first, so that the limits leave out only what is deep down in a large tree. */
async function envFilesBelow(top: string): Promise<string[]> {
  const files: string[] = [];
  let level = [top];
  let left = MOST_FOLDERS;
  for (let depth = 0; depth <= DEEPEST_FOLDER; depth++) {
    const folders = level.slice(0, left);
    left -= folders.length;
    // All of a level at once, since this comes before and after every turn.
    const entries = (await Promise.all(folders.map(entriesIn))).flat();
    files.push(...entries.filter(({ isFolder }) => !isFolder).map(({ path }) => path));
    level = entries.filter(({ isFolder }) => isFolder).map(({ path }) => path);
  }
  return files;
}

/** Its env files, and the folders to look into. */
async function entriesIn(folder: string): Promise<{ path: string; isFolder: boolean }[]> {
  return (await readdir(folder, { withFileTypes: true }).catch(() => []))
    .filter((entry) => (entry.isDirectory() ? !isSkipped(entry.name) : holdsSecrets(entry.name)))
    .map((entry) => ({ path: join(folder, entry.name), isFolder: entry.isDirectory() }));
}

async function readVariables(file: string): Promise<Environment> {
  const entry = await stat(file);
  // Some password managers serve `.env` through a pipe, which would block.
  if (!entry.isFile() || entry.size > LARGEST_FILE_BYTES) return {};
  return parseEnv(legacyHookDecode(await readFile(file))) as Environment;
}
