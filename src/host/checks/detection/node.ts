import { posix } from "node:path";
import { z } from "zod";
import { stringsIn } from "../../../contract/records.ts";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import { type Commands, type Search, trialScripts } from "./commands.ts";
import type { Folder } from "./folder.ts";

const Names = z.record(z.string(), z.string().catch("")).catch({});
const Manifest = z.looseObject({
  name: z.string().catch(""),
  scripts: Names,
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
  peerDependencies: Names,
  packageManager: z.string().catch(""),
});

type Package = z.infer<typeof Manifest> & { readonly folder: Folder };

const lockFiles = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Tool = keyof typeof lockFiles;
const tools = Object.keys(lockFiles) as Tool[];

/** Builds these packages of a workspace, which are given in the order of their dependencies. */
const buildCommands: Record<Tool, (names: string[]) => string> = {
  pnpm: (names) => `pnpm ${names.map((name) => `--filter ${name}`).join(" ")} run build`,
  npm: (names) => `npm run build ${names.map((name) => `--workspace ${name}`).join(" ")}`,
  yarn: (names) => names.map((name) => `yarn workspace ${name} run build`).join(" && "),
  bun: (names) => names.map((name) => `bun run --filter ${name} build`).join(" && "),
};

export function nodeCommands(folder: Folder, { project }: Search): Commands | undefined {
  const own = packageIn(folder);
  if (!own) return undefined;
  const { tool, lockedIn } = packageManagerOf(folder);
  const workspace = folder.upToRoot().find(isWorkspaceRoot);
  const { test = "" } = own.scripts;
  const isTrial = (name: string): boolean =>
    Boolean(own.scripts[name]) &&
    !/--watch\b|\btsc\b.* -w\b/.test(own.scripts[name] ?? "") &&
    !test.includes(`run ${name}`);
  const needsPackages =
    workspace ||
    [own, lockedIn && packageIn(lockedIn)].some((each) => each && dependenciesOf(each).length > 0);
  const root = lockedIn ?? workspace;
  const isInProject = (above: Folder): boolean => above.path.length >= project.path.length;
  return {
    // `bun test` is Bun's own runner, not the script.
    check:
      test.trim() !== "" &&
      !test.includes("no test specified") &&
      (tool === "bun" ? "bun run test" : `${tool} test`),
    trials: trialScripts.filter(isTrial).map((name) => `${tool} run ${name}`),
    install: needsPackages
      ? { command: installCommand(tool, lockedIn), folder: root && isInProject(root) ? root : folder }
      : undefined,
    // A workspace in the project builds for all of its packages at once.
    build:
      workspace && workspace !== folder && isInProject(workspace) && packageIn(workspace)
        ? undefined
        : buildFor(own, workspace, tool),
  };
}

/** What brings an existing installation up to date, and where it runs. */
export function installerOf(folder: Folder): { command: string; folder: Folder } {
  const { tool, lockedIn } = packageManagerOf(folder);
  return {
    command: `${tool} install`,
    folder: lockedIn ?? folder.upToRoot().find(isWorkspaceRoot) ?? folder,
  };
}

function installCommand(tool: Tool, lockedIn: Folder | undefined): string {
  if (!lockedIn) return `${tool} install`;
  if (tool === "npm") return "npm ci";
  const modernYarn = tool === "yarn" && /^__metadata:/m.test(lockedIn.text("yarn.lock"));
  return `${tool} install ${modernYarn ? "--immutable" : "--frozen-lockfile"}`;
}

/** The user's checkout has the output of earlier builds, which git ignores. A worktree must make its own. */
function buildFor(own: Package, workspace: Folder | undefined, tool: Tool): string | undefined {
  const members =
    workspace
      ?.find(/\/package\.json$/)
      .flatMap((file) => packageIn(workspace.below(posix.dirname(file))) ?? []) ?? [];
  const tested = own.folder.path === workspace?.path ? [own, ...members] : [own];
  const needed = new Set<Package>();
  const visited = new Set<string>();
  function visit(each: Package): void {
    if (visited.has(each.folder.path)) return;
    visited.add(each.folder.path);
    const names = dependenciesOf(each);
    for (const dependency of members.filter(({ name }) => names.includes(name))) {
      visit(dependency);
      needed.add(dependency);
    }
  }
  for (const each of tested) visit(each);

  const built = [...new Set([...needed, ...tested.filter(testsOwnBuild)])].filter((each) => outputOf(each));
  if (built.length === 0) return undefined;
  const names = built.filter((each) => each !== own).map(({ name }) => shellQuote(name, commandShell));
  const commands = [
    names.length > 0 && buildCommands[tool](names),
    built.includes(own) && `${tool} run build`,
  ];
  return commands.filter(Boolean).join(" && ");
}

/** The folder of a package's entry points, if its `build` script makes them. */
function outputOf({ folder, scripts, main, module, types, bin, exports }: Package): string | undefined {
  const missing = stringsIn([main, module, exports, bin, types])
    .map((entry) => posix.normalize(entry.replace(/\*.*/, "")))
    .find((entry) => entry !== "./" && entry !== "." && !folder.files.some((file) => file.startsWith(entry)));
  return scripts.build ? missing?.split("/")[0] : undefined;
}

function testsOwnBuild(each: Package): boolean {
  const { folder, name, scripts } = each;
  const output = outputOf(each);
  if (!output || !scripts.test || /\bbuild\b(?!\/)/.test(`${scripts.pretest} ${scripts.test}`)) return false;
  const mentions = [
    `./${output}/`,
    `./${output}"`,
    `./${output}'`,
    ` ${output}/`,
    `from "${name}"`,
    `from '${name}'`,
    'require("..")',
    "require('..')",
  ];
  const tests = folder.find(/(^|\/)(tests?|__tests__)\/.*\.[cm]?[jt]sx?$|(^|[./])(test|spec)\.[cm]?[jt]sx?$/);
  const hasMention = (text: string): boolean => mentions.some((mention) => text.includes(mention));
  return hasMention(scripts.test) || tests.some((file) => hasMention(folder.text(file)));
}

function dependenciesOf({
  dependencies,
  devDependencies,
  optionalDependencies,
  peerDependencies,
}: Package): string[] {
  return Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
}

function isWorkspaceRoot(folder: Folder): boolean {
  return folder.has("pnpm-workspace.yaml") || Boolean(packageIn(folder)?.workspaces);
}

/** A package of a monorepo has its lock file further up. */
function packageManagerOf(folder: Folder): { tool: Tool; lockedIn?: Folder } {
  let declared: Tool | undefined;
  for (const each of folder.upToRoot()) {
    const field = packageIn(each)?.packageManager;
    declared ??= tools.find((tool) => field?.startsWith(`${tool}@`));
    if (each.has("pnpm-workspace.yaml")) declared ??= "pnpm";
    const tool = (declared ? [declared] : tools).find((candidate) => each.has(...lockFiles[candidate]));
    if (tool) return { tool, lockedIn: each };
  }
  return { tool: declared ?? "npm" };
}

function packageIn(folder: Folder): Package | undefined {
  const manifest = Manifest.safeParse(folder.json("package.json")).data;
  return manifest && { ...manifest, folder };
}
