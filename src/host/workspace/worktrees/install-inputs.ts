// What an install reads, and so when its result holds for another commit.
import { posix } from "node:path";
import { isRecord, stringsIn } from "../../../contract/records.ts";
import { dependencyFields } from "../../checks/installs.ts";
import { parseJson } from "../../checks/scripts.ts";
import type { Git } from "../git/git.ts";
import { entriesOf, readBlobs } from "../git/tree-files.ts";

/** Commands that fetch dependencies. Any other may build from the project's code. */
export const installs =
  /^(cd ([\w./-]+|'[^']+') && )?((npm|pnpm|yarn|bun) (ci|install)|(bundle|composer|poetry) install|uv sync|go mod download|cargo fetch|mix deps\.get|dotnet restore)( --?[\w=-]+)*$/;

/** Prisma's own install script generates a client from the schema. */
export const readByInstall =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-[^/]+\.yaml|\.pnpmfile\.[cm]js|bunfig\.toml|\.(npm|yarn|nvm)rc[^/]*|\.yarn\/.+|\.yarnclean|\.pnp\.c?js|\.(node|tool)-versions?|\.?mise\.toml|[^/]+\.lockb?|Gemfile|[^/]+\.gemspec|composer\.json|pyproject\.toml|go\.(mod|sum|work)|Cargo\.toml|mix\.exs|[^/]+\.(\w+proj|props|patch|prisma|gyp|tgz))$/;

/** Yarn's map to packages that stay in the user's own cache. Only an install brings them back once that is cleaned. */
export const plugAndPlay = /(^|\/)\.pnp\.c?js$/;

/** What in a manifest, or in pnpm's lock file, makes an install run the project's scripts, or copy or index its code. */
const installHook =
  '"((pre|post)?(install|prepare)|prepublish|(pre|post)-(install-cmd|autoload-dump)|classmap|injected)" *:( *"[^"]*")?|"file:|injectWorkspacePackages: true';

/** Yarn and bun copy a dependency that is a folder, also without `file:`. With `exec:`, a script makes it. */
const localVersion = /^(\.\.?(\/|$)|exec:)/;

/** These scripts read none of the project's code. */
const hookWithoutCode =
  /: *"((husky( install)?|simple-git-hooks|lefthook install|patch-package|prisma generate|npx (-y )?only-allow \w+|is-ci|true)( (&&|\|\|) |(?="))?)+"$/;

/** What an install puts into a project when it builds nothing. */
const installed =
  /(^|\/)(node_modules|vendor|deps|obj|\.yarn|\.pnp\.[^/]+|\.pnpm-store|\.husky\/_|\.bundle|\.?venv[^/]*|__pycache__|[^/]+\.egg-info)(\/|$)/;

/** Whether the install that made these paths on the commit may have read more than its manifests. */
export async function dependsOnCode(git: Git, commit: string, made: readonly string[]): Promise<boolean> {
  if (made.some((path) => !installed.test(path) && !readByInstall.test(path))) return true;
  const search = ["grep", "-h", "--only-matching", "--no-line-number", "--no-column", "--no-color", "-E"];
  const { stdout } = await git.attempt([
    ...search,
    installHook,
    commit,
    "--",
    "*package.json",
    "*composer.json",
    "*pnpm-lock.yaml",
  ]);
  const hooks = stdout.toString().split("\n").filter(Boolean);
  return hooks.some((hook) => !hookWithoutCode.test(hook)) || hasLocalDependency(git, commit);
}

async function hasLocalDependency(git: Git, commit: string): Promise<boolean> {
  const entries = await entriesOf(git, commit, (path) => posix.basename(path) === "package.json");
  const ids = [...entries.values()].map(({ id }) => id);
  return [...(await readBlobs(git, ids)).values()].some((text) => {
    const manifest = parseJson(text);
    const listed = dependencyFields.map((field) => isRecord(manifest) && manifest[field]);
    return stringsIn(listed).some((version) => localVersion.test(version));
  });
}
