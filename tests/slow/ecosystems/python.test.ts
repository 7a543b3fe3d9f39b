import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import which from "which";
import { contents, sandbox, write } from "../../host/workspace/sandbox.ts";
import { testsAll } from "../../rig/extent.ts";
import { asUser, expectOwnCodeIsJudged, requirePrograms } from "./sample.ts";

// No index can be reached. Only the user's own commands are given the wheels, so a run has no way to install.

const SOURCE = "src/calc/__init__.py";
const backends = {
  setuptools: "setuptools.build_meta",
  flit_core: "flit_core.buildapi",
  "poetry-core": "poetry.core.masonry.api",
};
const offline = {
  PIP_NO_INDEX: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  UV_OFFLINE: "1",
  UV_PYTHON_DOWNLOADS: "never",
};
const hasPackages = spawnSync("python3", ["-c", "import pytest, setuptools, flit_core"]).status === 0;
let wheels: string;

beforeAll(() => {
  wheels = mkdtempSync(join(tmpdir(), "wheels-"));
  if (hasPackages) execFileSync("python3", [fileURLToPath(new URL("wheels.py", import.meta.url)), wheels]);
});
beforeEach(({ skip }) => skip(!hasPackages, "python3 must have pytest, setuptools and flit-core"));
afterAll(() => rmSync(wheels, { recursive: true }));

function sample(backend: keyof typeof backends, files = {}, moreToml = "") {
  const box = sandbox({
    ".gitignore": "__pycache__/\n.pytest_cache/\n*.egg-info/\n.venv/\nbuild/\n_version.py\n",
    "pyproject.toml": `[project]\nname = "calc"\nversion = "1"\ndescription = ""\nrequires-python = ">=3.11"\n[build-system]\nrequires = ["${backend}"]\nbuild-backend = "${backends[backend]}"\n${moreToml}`,
    [SOURCE]: "def add(a, b):\n    return a + b\n",
    "tests/test_add.py": "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    ...files,
  });
  const user = (command: string, variables = {}) =>
    asUser(box, command, { ...offline, PIP_FIND_LINKS: wheels, UV_FIND_LINKS: wheels, ...variables });
  const start = (variables = {}) => box.startDetected({ variables: { ...offline, ...variables } });
  const activated = (prefix: string) => ({ VIRTUAL_ENV: prefix, PATH: `${prefix}/bin:${box.env.PATH}` });
  return { ...box, user, start, activated };
}

test("an active virtualenv with an editable install, which no worker's install changes", async (context) => {
  requirePrograms(context, "uv");
  const box = sample("setuptools", { "tests/test_version.py": "import calc._version\n" });
  const prefix = join(box.top, "env");
  box.user('uv venv -q "$HOME/env"; uv pip install -q pytest -e .', box.activated(prefix));
  write(box.root, { "src/calc/_version.py": "" });
  const before = contents(prefix);
  const run = await box.start(box.activated(prefix));

  await expectOwnCodeIsJudged(box, run, SOURCE);
  const where = "-c 'import calc; print(calc.__file__)'";
  const own = join(await run.worktree(), SOURCE);
  expect(await run.shell(`env -i "$(command -v python)" -I ${where}; "${prefix}/bin/python" ${where}`)).toBe(
    `${own}\n${own}`,
  );
  await run.shell(
    `pip install -q -f "${wheels}" flit_core; uv pip uninstall pytest; python -c 'import flit_core, pytest'`,
  );
  expect(contents(prefix)).toEqual(before);
  expect(await run.merge()).toEqual({ status: "unchanged" });
});

test.for([
  ["an import hook", "-e .", '[tool.setuptools]\npackages = ["calc"]\npackage-dir = {calc = "src/calc"}\n'],
  ["a folder of links", "-e . -C editable_mode=strict", ""],
  ["a copy", ".", ""],
])("a .venv that is not activated, and has the project as %s", async ([, how, toml], context) => {
  requirePrograms(context, "uv");
  const box = sample("setuptools", {}, toml);
  box.user(`python3 -m venv --without-pip .venv; uv pip install -q pytest ${how}`);
  const run = await box.start();

  await expectOwnCodeIsJudged(box, run, SOURCE);
  await run.step({ [SOURCE]: null });
  await expect(run.shell(".venv/bin/python -c 'from calc import add'")).rejects.toThrow(
    /ImportError|ModuleNotFoundError/,
  );
});

test("uv, with an empty cache", async (context) => {
  requirePrograms(context, "uv");
  const box = sample(
    "flit_core",
    {},
    `[dependency-groups]\ndev = ["pytest"]\n[tool.uv]\nenvironments = ["sys_platform != 'win32'"]\n`,
  );
  box.user("uv sync -q --no-cache --no-index");
  const run = await box.start();
  expect(run.survey.checks).toEqual(["uv run pytest"]);
  await expectOwnCodeIsJudged(box, run, SOURCE);
});

test("a dependency that the change adds is installed for the checks, and not for the user", async (context) => {
  requirePrograms(context, "uv", "pip");
  const box = sample("flit_core", { "requirements.txt": "pytest\n" });
  box.user("uv venv -q; uv pip install -q pytest -e .");
  const run = await box.start({ PIP_FIND_LINKS: wheels });

  await run.step({ "requirements.txt": "pytest\nflit_core\n", "tests/test_new.py": "import flit_core\n" });
  expect((await run.check()).checks).toMatchObject([{ status: "passed" }]);
  expect(() => box.user(".venv/bin/python -c 'import flit_core'")).toThrow("ModuleNotFoundError");
});

test("Poetry, with its environment in its cache", async (context) => {
  requirePrograms(context, "uv", "poetry");
  const box = sample("poetry-core");
  const prefix = box.user("poetry install -q; poetry env info --path");
  box.user("uv pip install -q pytest", { VIRTUAL_ENV: prefix });
  const before = contents(prefix);
  const run = await box.start();

  expect(run.survey).toMatchObject({ checks: ["poetry run pytest"], setup: [] });
  await expectOwnCodeIsJudged(box, run, SOURCE);
  expect(contents(prefix)).toEqual(before);
});

test.runIf(testsAll)("a conda environment that environment.yml names, activated or not", async (context) => {
  requirePrograms(context, "uv", "micromamba");
  const box = sample("flit_core", { "environment.yml": "name: calc\n" });
  // The packages come from the cache out of which the tools were installed.
  const installed = join(dirname(dirname(realpathSync(which.sync("python3")))), "conda-meta");
  const record = readdirSync(installed).find((name) => /^python-\d/.test(name));
  const { version, extracted_package_dir } = JSON.parse(readFileSync(join(installed, record), "utf8"));
  const prefix = join(box.top, "conda/envs/calc");
  box.user(
    `micromamba create -qy --offline --no-pyc -c conda-forge -p "$HOME/conda/envs/calc" python=${version}`,
    {
      CONDA_PKGS_DIRS: extracted_package_dir.replace(/(\/pkgs)\/.*/, "$1"),
    },
  );
  const activated = {
    CONDA_PREFIX: prefix,
    CONDA_DEFAULT_ENV: "calc",
    PATH: `${prefix}/bin:${box.env.PATH}`,
  };
  box.user("uv pip install -q pytest -e .", activated);

  const run = await box.start();
  await expectOwnCodeIsJudged(box, run, SOURCE);
  await run.remove({ force: true });
  write(box.root, { "environment.yml": null });
  await expectOwnCodeIsJudged(box, await box.start(activated), SOURCE);
});
