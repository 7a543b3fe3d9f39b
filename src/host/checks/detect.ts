import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { entryAt, namesIn } from "../workspace/files.ts";

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({
  scripts: Names,
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof Manifest>;

const lockFiles = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Tool = keyof typeof lockFiles;
const tools = Object.keys(lockFiles) as Tool[];

interface PackageManager {
  readonly tool: Tool;
  /** The folder of its lock file. */
  readonly lockedIn?: string;
}

/** The commands that test a project, going by its manifests. A Makefile counts only if nothing else does. */
export async function detectChecks(project: string): Promise<string[]> {
  const names = new Set(await namesIn(project));
  const checks: string[] = [];
  const script = (await manifestIn(project))?.scripts.test;
  if (typeof script === "string" && script.trim() && !script.includes("no test specified")) {
    const { tool } = await packageManagerOf(project);
    // `bun test` is Bun's own runner, not the script.
    checks.push(tool === "bun" ? "bun run test" : `${tool} test`);
  }
  if (names.has("Cargo.toml")) checks.push("cargo test");
  if (names.has("go.mod")) checks.push("go test ./...");
  if (await usesPytest(project, names)) {
    checks.push(
      names.has("uv.lock") ? "uv run pytest" : names.has("poetry.lock") ? "poetry run pytest" : "pytest",
    );
  }
  if (checks.length > 0) return checks;

  const makefile = await textOf(
    project,
    ["GNUmakefile", "makefile", "Makefile"].find((name) => names.has(name)),
  );
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!:?=)`, "m").test(makefile));
  return target ? [`make ${target}`] : [];
}

/** The commands that install a fresh worktree's dependencies. Cargo, Go and uv fetch theirs when they run. */
export async function detectSetup(project: string): Promise<string[]> {
  const setup: string[] = [];
  const manifest = await manifestIn(project);
  if (manifest) {
    const manager = await packageManagerOf(project);
    const root = manager.lockedIn ? await manifestIn(manager.lockedIn) : undefined;
    const hasWorkspace = manager.lockedIn && (await entryAt(join(manager.lockedIn, "pnpm-workspace.yaml")));
    if (hasWorkspace || needsPackages(manifest) || needsPackages(root))
      setup.push(await installWith(manager));
  }
  if (await entryAt(join(project, "poetry.lock"))) setup.push("poetry install");
  return setup;
}

function needsPackages(manifest: Manifest | undefined): boolean {
  if (!manifest) return false;
  const { dependencies, devDependencies, optionalDependencies, workspaces } = manifest;
  return (
    Boolean(workspaces) ||
    Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).length > 0
  );
}

async function installWith({ tool, lockedIn }: PackageManager): Promise<string> {
  if (!lockedIn) return `${tool} install`;
  if (tool === "npm") return "npm ci";
  const modernYarn = tool === "yarn" && /^__metadata:/m.test(await textOf(lockedIn, "yarn.lock"));
  return `${tool} install ${modernYarn ? "--immutable" : "--frozen-lockfile"}`;
}

/** A package of a monorepo has its lock file further up. */
async function packageManagerOf(project: string): Promise<PackageManager> {
  let declared: Tool | undefined;
  for (const folder of await foldersUpToRoot(project)) {
    const field = (await manifestIn(folder))?.packageManager;
    declared ??= tools.find((tool) => field?.startsWith(`${tool}@`));
    const names = await namesIn(folder);
    const tool = (declared ? [declared] : tools).find((each) =>
      lockFiles[each].some((name) => names.includes(name)),
    );
    if (tool) return { tool, lockedIn: folder };
  }
  return { tool: declared ?? "npm" };
}

/** Outside a repository, only the project: a stray lock file in the home folder means nothing. */
async function foldersUpToRoot(project: string): Promise<string[]> {
  const folders: string[] = [];
  for (let folder = project; folder !== folders.at(-1); folder = dirname(folder)) {
    folders.push(folder);
    if (await entryAt(join(folder, ".git"))) return folders;
  }
  return [project];
}

async function usesPytest(project: string, names: ReadonlySet<string>): Promise<boolean> {
  if (names.has("pytest.ini") || names.has("conftest.py")) return true;
  for (const name of ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"]) {
    if (/\bpytest\b/.test(await textOf(project, name))) return true;
  }
  const candidates = [...names, ...(await namesIn(join(project, "tests")))];
  return candidates.some((name) => /^(test_.+|.+_test|conftest)\.py$/.test(name));
}

async function textOf(folder: string, name: string | undefined): Promise<string> {
  return name ? readFile(join(folder, name), "utf8").catch(() => "") : "";
}

/** A broken manifest is as good as none. Mending it may be the task. */
async function manifestIn(folder: string): Promise<Manifest | undefined> {
  try {
    return Manifest.parse(JSON.parse((await textOf(folder, "package.json")).trimStart()));
  } catch {
    return undefined;
  }
}
