import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, posix, relative, resolve, sep } from "node:path";
import { outputOf } from "../../../client/processes.ts";
import { type Environment, homeOf } from "../../../contract/home.ts";
import type { Folder } from "../../checks/detection/folder.ts";
import { namesIn } from "../../files.ts";
import { Git } from "../../workspace/git/git.ts";
import { isInside, realPath } from "../paths.ts";
import type { PythonEnvironment } from "../record.ts";
import { interpreterIn, SPARE_NAME } from "./virtualenv.ts";

const PATIENCE_MS = 30_000;

/**
 * The environment in which the user runs this Python project, whether it is activated or not. Undefined if there is
 * no Python, or if uv or Poetry has yet to make one: they then make it in each directory.
 */
export async function findPython(
  folder: Folder,
  manager: "uv" | "poetry" | undefined,
  env: Environment,
): Promise<PythonEnvironment | undefined> {
  const ask = (program: string, args: string[]) =>
    outputOf(program, args, { cwd: folder.absolute, env, timeout: PATIENCE_MS });
  const local = () => localEnvironment(folder, env);
  const active = () => env.VIRTUAL_ENV;
  const activeConda = () => (env.CONDA_DEFAULT_ENV === "base" ? undefined : env.CONDA_PREFIX);
  const ofUv = () => env.UV_PROJECT_ENVIRONMENT && resolve(folder.absolute, env.UV_PROJECT_ENVIRONMENT);
  const ofPoetry = () => ask("poetry", ["--no-plugins", "env", "info", "--path"]);
  // In the order in which each tool looks.
  const places = {
    uv: [ofUv, local, active, activeConda],
    poetry: [active, activeConda, local, ofPoetry],
    none: [active, local, activeConda, () => namedCondaEnvironment(folder, env)],
  }[manager ?? "none"];

  for (const place of places) {
    const prefix = await place();
    const interpreter = prefix && interpreterIn(realPath(prefix));
    if (interpreter) return describe(folder, interpreter, realPath(prefix), manager);
  }
  if (manager) return undefined;
  // Asked, because the program on the PATH may be a shim that chooses a version for the folder.
  const question = ["-I", "-S", "-c", "import sys, venv; print(sys.executable)"];
  const interpreter = (await ask("python3", question)) ?? (await ask("python", question));
  if (!interpreter) return undefined;
  const prefix = dirname(dirname(interpreter));
  return describe(folder, interpreter, isEnvironment(prefix) ? prefix : undefined, manager);
}

function describe(
  folder: Folder,
  interpreter: string,
  prefix: string | undefined,
  manager: string | undefined,
): PythonEnvironment {
  // Scripts name a virtualenv in the project by its path, so each directory has its own in the same place.
  const isLocal = prefix && isInside(folder.root, prefix);
  const usual = isLocal
    ? relative(folder.root, prefix).replaceAll(sep, "/")
    : posix.join(folder.path, ".venv");
  const isTaken = folder
    .upToRoot()
    .at(-1)
    ?.files.some((file) => `${file}/`.startsWith(`${usual}/`));
  return {
    interpreter,
    prefix,
    virtualenv: isTaken ? posix.join(folder.path, SPARE_NAME) : usual,
    usesUv: manager === "uv",
  };
}

function isEnvironment(prefix: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(prefix, name)));
}

async function localEnvironment(folder: Folder, env: Environment): Promise<string | undefined> {
  for (const { absolute } of folder.upToRoot()) {
    for (const name of [".venv", "venv", ...(await namesIn(absolute)), ".pixi/envs/default"]) {
      if (!isEnvironment(join(absolute, name))) continue;
      // One that is committed came from anyone, and running its Python would get around the user's rules.
      const committed = ["ls-files", "--error-unmatch", "--", `:(literal)${name}`];
      if (!(await Git.in(absolute, env).holds(committed))) return join(absolute, name);
    }
  }
  return undefined;
}

/** The one that `environment.yml` names. conda, mamba and micromamba list theirs in one file. */
async function namedCondaEnvironment(folder: Folder, env: Environment): Promise<string | undefined> {
  const [file] = folder.find("environment.yml", "environment.yaml");
  const name = /^name:\s*["']?([\w.-]+)/m.exec(folder.text(file))?.[1];
  const list = await readFile(join(homeOf(env), ".conda", "environments.txt"), "utf8").catch(() => "");
  return list.split(/\r?\n/).find((prefix) => basename(prefix) === name && isEnvironment(prefix));
}
