import { posix } from "node:path";
import { isRecord } from "../../contract/records.ts";
import { commandShell, shellQuote } from "../shell-quote.ts";
import { commandIn, foreignFolder } from "./detect.ts";
import type { Folder } from "./detection/folder.ts";
import { installerOf } from "./detection/node.ts";
import type { Revision } from "./judges.ts";
import { parseJson } from "./scripts.ts";

interface Manifest {
  readonly name: RegExp;
  /** One text for each dependency, with its version. */
  dependencies(text: string): string[];
  /** The command, and the folder in which it runs if that is not the manifest's. */
  install(folder: Folder, name: string): string | { command: string; folder: Folder };
}

/** The fields of a `package.json` that say what to install. */
export const dependencyFields = [
  "dependencies",
  "devDependencies",
  "optionalDependencies",
  "overrides",
  "resolutions",
];

const matches = (pattern: RegExp) => (text: string) => text.match(pattern) ?? [];

const jsonFields =
  (...fields: string[]) =>
  (text: string): string[] => {
    const manifest = parseJson(text);
    return fields.flatMap((field) => {
      const listed = isRecord(manifest) && manifest[field];
      return isRecord(listed) ? Object.entries(listed).map(String) : [];
    });
  };

const lines = (text: string): string[] =>
  text.split("\n").flatMap((line) => line.replace(/#.*/, "").trim() || []);

/** The lines of TOML's tables of dependencies, and the strings in lists of them. */
function tomlDependencies(text: string): string[] {
  const tables = text
    .split(/^(?=\[)/m)
    .filter((table) => /^\[.*(dependenc|packages\]|extras_require)/.test(table));
  const lists =
    /^\s*[\w-]*(dependencies|install_requires)\s*=\s*(\[("[^"]*"|'[^']*'|[^\]"'])*\]|(\r?\n[ \t]+.+)+)/gm;
  return [
    ...tables.flatMap((table) =>
      lines(table).filter((line) => !/^\[.*(dependencies|packages)\]$/.test(line)),
    ),
    ...(text.match(lists) ?? []).flatMap((list) => list.match(/"[^"]*"|'[^']*'/g) ?? lines(list).slice(1)),
  ];
}

function pythonInstall(folder: Folder): ReturnType<Manifest["install"]> {
  if (folder.upToRoot().some((each) => each.has("uv.lock"))) return "uv sync";
  return folder.has("poetry.lock") ? "poetry install" : "pip install -e .";
}

const manifests: readonly Manifest[] = [
  {
    name: /^package\.json$/,
    dependencies: jsonFields(...dependencyFields),
    install: installerOf,
  },
  {
    name: /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lock)$/,
    dependencies: matches(/sha\d+-[\w+/=]+|checksum: \S+/g),
    install: installerOf,
  },
  { name: /^(pyproject\.toml|setup\.(py|cfg))$/, dependencies: tomlDependencies, install: pythonInstall },
  { name: /^(uv|poetry)\.lock$/, dependencies: matches(/sha256:\w+/g), install: pythonInstall },
  {
    name: /^requirements[\w.-]*\.txt$/,
    dependencies: lines,
    install: (_, name) => `pip install -r ${name}`,
  },
  { name: /^Pipfile$/, dependencies: tomlDependencies, install: () => "pipenv install --dev" },
  {
    name: /^environment\.ya?ml$/,
    dependencies: matches(/- \S+/g),
    install: (_, name) => `conda env update -f ${name}`,
  },
  { name: /^Cargo\.toml$/, dependencies: tomlDependencies, install: () => "cargo fetch" },
  { name: /^go\.mod$/, dependencies: matches(/\S+ v\d\S*/g), install: () => "go mod download" },
  {
    name: /^(Gemfile|.+\.gemspec)$/,
    dependencies: matches(/(\bgem|_dependency)[ (].*/g),
    install: () => "bundle install",
  },
  {
    name: /^composer\.json$/,
    dependencies: jsonFields("require", "require-dev"),
    install: () => "composer install",
  },
  {
    name: /^mix\.exs$/,
    dependencies: matches(/\{:\w+, ("|git|path)[^}]*\}/g),
    install: () => "mix deps.get",
  },
  {
    name: /^pom\.xml$/,
    dependencies: matches(/<dependency>.*?<\/dependency>/gs),
    install: (folder) => `${folder.has("mvnw") ? "./mvnw" : "mvn"} dependency:resolve`,
  },
  {
    name: /^build\.gradle(\.kts)?$/,
    dependencies: matches(/\b(\w*[iI]mplementation|api|\w+Only)[ (].*/g),
    install: (folder) => `${folder.has("gradlew") ? "./gradlew" : "gradle"} dependencies`,
  },
  {
    name: /\.(cs|fs|vb)proj$/,
    dependencies: matches(/<PackageReference [^>]*/g),
    install: (_, name) => `dotnet restore ${shellQuote(`./${name}`, commandShell)}`,
  },
  { name: /^deno\.jsonc?$/, dependencies: matches(/"(jsr|npm):[^"]*/g), install: () => "deno install" },
  {
    name: /^build\.sbt$/,
    dependencies: matches(/"[^"]+" %+ "[^"]+" % \S*[\w"]/g),
    install: () => "sbt update",
  },
  {
    name: /^Package\.swift$/,
    dependencies: matches(/\.package\(.*\)/g),
    install: () => "swift package resolve",
  },
];

const isLock = /[.-](lock|shrinkwrap)\b/;

export function declaresDependencies(path: string): boolean {
  return manifests.some(({ name }) => name.test(posix.basename(path)));
}

/** The commands, to be run in the project, that install what the change adds or upgrades. A removal needs none. */
export function installCommands(revisions: readonly Revision[], root: Folder, project: Folder): string[] {
  const commands = revisions.flatMap(({ path, before, after = "" }) => {
    const { dir, base: name } = posix.parse(path);
    const manifest = manifests.find((each) => each.name.test(name));
    const way = posix.relative(`/${project.path}`, `/${dir}`).split("/");
    const isForeign = way.some((step) => step !== ".." && foreignFolder.test(step));
    // A first lock file only records what is installed.
    if (!manifest || isForeign || (before === undefined && isLock.test(name))) return [];
    const known = new Set(manifest.dependencies(before ?? ""));
    if (manifest.dependencies(after).every((dependency) => known.has(dependency))) return [];
    const install = manifest.install(root.below(dir), name);
    return typeof install === "string"
      ? commandIn(root.below(dir), project, install)
      : commandIn(install.folder, project, install.command);
  });
  return [...new Set(commands)];
}
