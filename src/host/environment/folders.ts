import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import which from "which";
import { type Environment, homeOf } from "../../contract/home.ts";
import { entriesOf, isInside, realPath } from "./paths.ts";
import type { EnvironmentRecord } from "./record.ts";

// Where toolchains and dependencies lie outside a project. `~` is the home folder, and `$NAME` a variable.
// A tool's own folder, such as `~/.cargo` or `~/.m2`, holds its credentials too, so only parts of it are named.

const caches = [
  ...["$GOROOT", "$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"],
  ...["$RUSTUP_HOME/toolchains", "~/.rustup/toolchains"],
  ...["$CARGO_HOME/registry", "$CARGO_HOME/git/checkouts", "~/.cargo/registry", "~/.cargo/git/checkouts"],
  ...[
    "$VIRTUAL_ENV",
    "$CONDA_PREFIX/lib",
    "$CONDA_PREFIX/include",
    "$PYENV_ROOT/versions",
    "~/.pyenv/versions",
  ],
  ...["$UV_CACHE_DIR", "~/.cache/uv", "~/.local/share/uv/python", "~/.local/lib"],
  ...["~/.cache/pypoetry/virtualenvs", "~/Library/Caches/pypoetry/virtualenvs"],
  ...["$NVM_DIR/versions", "~/.nvm/versions", "~/.local/share/pnpm/store", "~/Library/pnpm/store"],
  ...["~/.yarn/berry/cache", "~/.cache/yarn", "~/.bun/install/cache", "~/.cache/deno"],
  ...[
    "$JAVA_HOME",
    "~/.m2/repository",
    "$GRADLE_USER_HOME/caches",
    "~/.gradle/caches",
    "~/.sdkman/candidates",
  ],
  ...["$DOTNET_ROOT/packs", "$DOTNET_ROOT/sdk", "$NUGET_PACKAGES", "~/.nuget/packages"],
  ...["$GEM_HOME/gems", "~/.gem/ruby", "~/.local/share/gem/ruby", "~/.rbenv/versions", "/var/lib/gems"],
  ...["~/.cache/composer/files", "~/.hex/packages", "~/.pub-cache/hosted"],
  ...["~/.asdf/installs", "~/.local/share/mise/installs", "/nix/store", "/opt/homebrew/Cellar"],
  ...["/usr/include", "/usr/lib", "/usr/share", "/usr/local/include", "/usr/local/lib", "/usr/local/go"],
];

/** Each is installed as `<prefix>/bin/<program>`, with its standard library in one of `libraries` there. */
const compilers = ["go", "node", "python3", "rustc", "java", "ruby", "php", "elixir"];
const libraries = ["lib", "include"];

const globalInstalls = [
  ...["$GOBIN", "$GOPATH/bin", "~/go/bin", "$CARGO_HOME/bin", "~/.cargo/bin"],
  ...["$VIRTUAL_ENV", "$CONDA_PREFIX", "~/.local/bin", "~/.local/lib", "~/.local/share/uv/tools"],
  ...["$npm_config_prefix/lib/node_modules", "$NPM_CONFIG_PREFIX/lib/node_modules", "$PNPM_HOME/global"],
];

/** Toolchains and package caches, which a worker may read without asking. They need not exist yet. */
export function readableFolders(env: Environment, record?: EnvironmentRecord): string[] {
  const ofCompilers = compilers.flatMap((program) => prefixOf(program, env) ?? []).flatMap(librariesIn);
  const ofPython = record?.python.flatMap(({ prefix }) => (prefix ? join(prefix, "lib") : [])) ?? [];
  return narrow([...caches.flatMap((folder) => expand(folder, env)), ...ofCompilers, ...ofPython], env);
}

/** Where the user's own packages and programs are installed. A worker's install must not change them. */
export function installFolders(record: EnvironmentRecord, env: Environment): string[] {
  const node = prefixOf("node", env);
  const folders = [
    ...globalInstalls.flatMap((folder) => expand(folder, env)),
    ...record.python.flatMap(({ prefix }) => prefix ?? []),
    ...(node ? [join(node, "lib", "node_modules")] : []),
  ];
  return narrow(folders, env).filter((folder) => existsSync(folder));
}

function expand(folder: string, env: Environment): string[] {
  const [first = "", ...rest] = folder.split("/");
  if (!first) return [folder];
  const roots = first === "~" ? [homeOf(env)] : entriesOf(env[first.slice(1)]);
  return roots.filter((root) => isAbsolute(root)).map((root) => join(root, ...rest));
}

function prefixOf(program: string, env: Environment): string | undefined {
  const found = which.sync(program, { path: env.PATH, nothrow: true });
  const folder = found && dirname(realPath(found));
  return folder && basename(folder) === "bin" ? dirname(folder) : undefined;
}

function librariesIn(prefix: string): string[] {
  // Go keeps its own in `src`, where any other prefix may hold the user's projects.
  const isGo = existsSync(join(prefix, "src", "runtime"));
  return isGo ? [prefix] : libraries.map((name) => join(prefix, name)).filter((folder) => existsSync(folder));
}

/** Adds each folder's real path, and drops any that would cover the whole home folder. */
function narrow(folders: readonly string[], env: Environment): string[] {
  const spellings = new Set(folders.flatMap((folder) => [folder, realPath(folder)]));
  return [...spellings].filter((folder) => !isInside(folder, homeOf(env)));
}
