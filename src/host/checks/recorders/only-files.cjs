// Preloaded into each Node process of a check that is to run only some test files. See `selection.ts`.
const { realpathSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const { env, argv } = process;

function mainScript() {
  try {
    return realpathSync(argv[1]);
  } catch {
    return "";
  }
}

function narrow(files) {
  const script = mainScript();
  if (env.TEAM_RELAY_IN_RUNNER) {
    // A runner that a test starts is no part of the suite.
    delete env.TEAM_RELAY_ONLY_FILES;
    // node:test starts one process for each file.
    if (env.NODE_TEST_CONTEXT && !files.includes(script)) process.exit(0);
  } else if (/[\\/]vitest[\\/]vitest\.mjs$/.test(script)) argv.push(...files);
  else if (/[\\/]node_modules[\\/]jest(-cli)?[\\/]bin[\\/]/.test(script))
    argv.push("--passWithNoTests", ...files.map((file) => file.replace(/[^\w/]/g, ".")));
}

if (isMainThread && env.TEAM_RELAY_ONLY_FILES) narrow(env.TEAM_RELAY_ONLY_FILES.split("\n"));
