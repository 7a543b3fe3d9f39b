import { posix } from "node:path";
import { findPython } from "../../environment/python/find.ts";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import type { Commands, Search } from "./commands.ts";
import type { Folder } from "./folder.ts";

const requirements = /^requirements[\w.-]*\.txt$/;
const manifests = [
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "tox.ini",
  "pytest.ini",
  "environment.yml",
  "environment.yaml",
  requirements,
];

export async function pythonCommands(
  folder: Folder,
  { project, env }: Search,
): Promise<Commands | undefined> {
  const isProject = folder.path === project.path;
  // Any Python file may be run by a check of another ecosystem.
  if (!isProject && !folder.has(...manifests)) return undefined;
  const uvRoot = folder.upToRoot().find((each) => each.has("uv.lock"));
  const manager = uvRoot ? "uv" : folder.has("poetry.lock") ? "poetry" : undefined;
  const python = await findPython(uvRoot ?? folder, manager, env);

  // Only one environment can be active, so a subfolder names its own.
  const hasOwn = !isProject && python?.prefix?.startsWith(`${folder.absolute}/`);
  const pytest =
    hasOwn && python
      ? shellQuote(`${posix.relative(folder.path, python.virtualenv)}/bin/pytest`, commandShell)
      : "pytest";
  return {
    check: usesPytest(folder) && (manager ? `${manager} run pytest` : pytest),
    // `uv run` installs by itself.
    install: manager === "poetry" && !python ? { command: "poetry install" } : undefined,
    updates: python ? updatesOf(uvRoot ?? folder, manager) : [],
    python,
  };
}

function usesPytest(folder: Folder): boolean {
  return (
    folder.has("pytest.ini", /^(tests?\/((unit|integration)\/)?)?(test_[^/]+|[^/]+_test|conftest)\.py$/) ||
    folder.find(...manifests).some((name) => /\bpytest\b/.test(folder.text(name)))
  );
}

/** The user's environment has what the project needs, until the change asks for more. */
function updatesOf(folder: Folder, manager: "uv" | "poetry" | undefined): NonNullable<Commands["updates"]> {
  const update = (command: string, ...names: string[]) => ({
    command,
    inputs: names.map((name) => posix.join(folder.path, name)),
  });
  if (manager === "uv") return [update("uv sync --inexact", "uv.lock", "pyproject.toml")];
  if (manager === "poetry") return [update("poetry install", "poetry.lock")];
  return [
    ...folder.find(requirements).map((name) => update(`pip install -r ${name}`, name)),
    ...(folder.has("pyproject.toml", "setup.py")
      ? [update("pip install -e .", "pyproject.toml", "setup.py", "setup.cfg")]
      : []),
  ];
}
