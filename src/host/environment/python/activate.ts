import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import type { Environment } from "../../../contract/home.ts";
import { entriesOf, realPath, withPath } from "../paths.ts";
import type { PythonEnvironment } from "../record.ts";
import { programsIn, redirectionIn, SPARE_NAME } from "./virtualenv.ts";

/** Activates a worktree's virtualenv, or without a worktree the user's own. */
export function activatePython(
  env: Environment,
  pythons: readonly PythonEnvironment[],
  worktree: string | undefined,
): Environment {
  const active = pythons.length === 1 ? pythons[0] : pythons.find((each) => isAmbient(each, env));
  if (!worktree) {
    const { prefix } = active ?? {};
    if (!prefix) return env;
    return {
      ...withPath(env, [programsIn(prefix)]),
      ...(existsSync(join(prefix, "pyvenv.cfg")) && { VIRTUAL_ENV: prefix }),
    };
  }

  const made = pythons.filter(({ virtualenv }) => existsSync(redirectionIn(join(worktree, virtualenv))));
  if (!made[0]) return env;
  const redirection = redirectionIn(join(worktree, made[0].virtualenv));
  // The first would send `uv pip install` past any virtualenv. With the second, Poetry ignores an active one.
  const { UV_SYSTEM_PYTHON: _system, CONDA_DEFAULT_ENV, ...kept } = env;
  const shared = {
    ...kept,
    ...(CONDA_DEFAULT_ENV && CONDA_DEFAULT_ENV !== "base" && { CONDA_DEFAULT_ENV }),
    // For a Python that a command names itself, as in `conda run -n app pytest`.
    PYTHONPATH: [redirection, ...entriesOf(env.PYTHONPATH)].join(delimiter),
    PYTHONDONTWRITEBYTECODE: "1",
    // uv does not see the user's packages below the virtualenv, and would fetch them all again.
    ...(made.some(({ usesUv, virtualenv }) => usesUv && basename(virtualenv) !== SPARE_NAME) && {
      UV_NO_SYNC: "1",
    }),
  };
  if (!active || !made.includes(active)) return shared;

  const virtualenv = join(worktree, active.virtualenv);
  return {
    ...withPath(shared, [virtualenv, active.prefix ?? []].flat().map(programsIn)),
    VIRTUAL_ENV: virtualenv,
    ...((env.UV_PROJECT_ENVIRONMENT || (active.usesUv && basename(virtualenv) !== SPARE_NAME)) && {
      UV_PROJECT_ENVIRONMENT: virtualenv,
    }),
  };
}

/** Whether it is the one that the user's shell runs as `python`. */
function isAmbient({ prefix }: PythonEnvironment, env: Environment): boolean {
  return !prefix || [env.VIRTUAL_ENV, env.CONDA_PREFIX].some((each) => each && realPath(each) === prefix);
}
