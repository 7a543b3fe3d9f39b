// Preloaded into each Node process of a check that is to run only some test files. See `selection.ts`.
const { ChildProcess } = require("node:child_process");
const { realpathSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const { env, argv } = process;

function realPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return "";
  }
}

/** node:test starts a process for each test file. For a file that is not selected, it gets one that ends at once. */
function skipOtherProcesses(files) {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const isForTestFile = options.envPairs?.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="));
    const isSkipped = isForTestFile && !options.args.some((arg) => files.includes(realPath(arg)));
    const nothing = process.platform === "win32" ? [options.file, "-v"] : ["/bin/sh", "-c", ":"];
    return spawn.call(this, isSkipped ? { ...options, file: nothing[0], args: nothing } : options);
  };
}

function narrow(files) {
  const script = realPath(argv[1]);
  // A runner that a test starts is no part of the suite.
  if (env.TEAM_RELAY_IN_RUNNER) delete env.TEAM_RELAY_ONLY_FILES;
  else if (/[\\/]vitest[\\/]vitest\.mjs$/.test(script)) argv.push(...files);
  else if (/[\\/]node_modules[\\/]jest(-cli)?[\\/]bin[\\/]/.test(script))
    argv.push("--passWithNoTests", ...files.map((file) => file.replace(/[^\w/]/g, ".")));
  else if (!env.NODE_TEST_CONTEXT) skipOtherProcesses(files);
}

if (isMainThread && env.TEAM_RELAY_ONLY_FILES) narrow(env.TEAM_RELAY_ONLY_FILES.split("\n"));
