// Preloaded into each Node process of a check. In a test runner it records each test's result beside this file,
// whatever reporters the project uses. See `recording.ts` for what every recorder must do.
const { realpathSync, writeFileSync, writeSync } = require("node:fs");
const Module = require("node:module");
const { delimiter, join, resolve } = require("node:path");
const { Readable } = require("node:stream");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const tests = [];
const runner = { hasBegun: false, hasOtherErrors: false, collect() {} };

function say(text) {
  try {
    writeSync(2, text);
  } catch {
    // The pipe is full or closed.
  }
}

function begin() {
  if (runner.hasBegun) return;
  runner.hasBegun = true;
  const { env } = process;
  env.TEAM_RELAY_IN_RUNNER = "1";
  env.PATH &&= env.PATH.replace(join(__dirname, "bin") + delimiter, "");
  env.NODE_OPTIONS &&= env.NODE_OPTIONS.replace(`--require ${JSON.stringify(__filename)}`, "").trim();
  say(`\x1b]team-relay;begin;${process.pid}\x07`);

  const file = join(__dirname, "results", `${process.hrtime.bigint()}-${process.pid}.json`);
  const { emit } = process;
  // Runners set their exit code in listeners of their own, so this must come after all of them.
  process.emit = function (event, ...values) {
    const result = emit.call(this, event, ...values);
    if (event === "exit") end(file, Number(process.exitCode ?? values[0]));
    return result;
  };
}

function end(file, exitCode) {
  runner.collect();
  writeFileSync(file, JSON.stringify(tests));
  if (exitCode && (runner.hasOtherErrors || !tests.some(({ status }) => status === "failed"))) return;
  if (exitCode && !process.env.TURBO_HASH && process.env.npm_lifecycle_script !== "wireit") {
    say("Some tests failed. Team Relay lets the rest of the check run.\n");
    process.exitCode = 0;
  }
  say(`\x1b]team-relay;end;${process.pid}\x07`);
}

function describe(error) {
  const { message = String(error), stack } = error ?? {};
  if (typeof stack !== "string") return message;
  return stack.includes(message) ? stack : `${message}\n${stack}`;
}

/** Calls back with each CommonJS module that is loaded, and uses what it returns in its place. */
function onLoad(replace) {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    return replace(request, load.call(this, request, ...rest));
  };
}

/** Reporters can only be chosen before Node starts, so this listens to the stream that feeds them. */
function watchNodeTest() {
  const { pipe, push } = Readable.prototype;
  const listener = nodeTestListener();
  const isResults = (stream) => stream.constructor.name === "TestsStream";
  Readable.prototype.pipe = function (...values) {
    if (isResults(this)) begin();
    return pipe.apply(this, values);
  };
  // With `--test-isolation=none`, the stream is piped before this file loads.
  Readable.prototype.push = function (event, encoding) {
    if (runner.hasBegun && event && isResults(this)) listener(event);
    return push.call(this, event, encoding);
  };
}

function nodeTestListener() {
  const open = [];
  const stderr = new Map();
  return ({ type, data }) => {
    if (type === "test:stderr") {
      const file = resolve(data.file);
      stderr.set(file, ((stderr.get(file) ?? "") + data.message).slice(-8000));
    }
    if (type === "test:start") {
      open.length = data.nesting;
      open.push({ name: data.name, file: data.file, first: tests.length });
    }
    if (type !== "test:pass" && type !== "test:fail") return;
    const { error, type: kind } = data.details ?? {};
    const file = (open[0]?.file ?? data.file ?? process.argv[1] ?? "").replace(/^file:\/\//, "");
    const isFile = data.nesting === 0 && resolve(data.name) === resolve(file);
    const isParent = kind === "suite" || tests.length > open[data.nesting]?.first;
    const isSkipped = [data.skip, data.todo].some((reason) => reason !== undefined && reason !== false);
    if (isParent && (!error || error.failureType === "subtestsFailed")) return;
    tests.push({
      file: resolve(file),
      titles: isFile ? [] : [...open.slice(0, data.nesting).map((each) => each?.name), data.name],
      status: isSkipped ? "skipped" : error ? "failed" : "passed",
      message: error && ((isFile && stderr.get(resolve(file))) || describe(error.cause ?? error)),
    });
  };
}

function watchJest() {
  onLoad((request, exported) => {
    if (request !== "@jest/core") return exported;
    async function runCLI(options, projects) {
      begin();
      const outcome = await exported.runCLI({ ...options, bail: 0 }, projects);
      for (const each of outcome.results.testResults) recordJestFile(each);
      return outcome;
    }
    return { ...exported, runCLI };
  });
}

function recordJestFile({ testFilePath: file, displayName, testResults, testExecError, failureMessage }) {
  const project = displayName?.name;
  for (const { ancestorTitles, title, status, failureMessages } of testResults)
    tests.push({
      file,
      project,
      titles: [...ancestorTitles, title],
      status: status === "passed" || status === "failed" ? status : "skipped",
      message: failureMessages.join("\n"),
    });
  if (testExecError)
    tests.push({
      file,
      project,
      titles: [],
      status: "failed",
      message: failureMessage ?? describe(testExecError),
    });
}

/** A reporter on the command line would replace those of the config, so this meets Vitest in its own reporters. */
async function watchVitest(folder) {
  const load = (name) => import(pathToFileURL(join(folder, "dist", name)).href);
  const reporters = (await load("node.js")).ReportersMap ?? (await load("reporters.js")).ReportersMap;
  for (const { prototype } of Object.values(reporters)) {
    const { onInit } = prototype;
    prototype.onInit = function (vitest) {
      begin();
      for (const { config } of [vitest, ...(vitest.projects ?? [])]) config.bail = 0;
      runner.collect = () => {
        for (const file of vitest.state.getFiles()) recordVitestTask(file, file, []);
        runner.hasOtherErrors = vitest.state.getUnhandledErrors().length > 0;
      };
      return onInit?.call(this, vitest);
    };
  }
}

function recordVitestTask(file, { tasks, result }, titles) {
  for (const task of tasks ?? []) recordVitestTask(file, task, [...titles, task.name]);
  const errors = result?.errors ?? [];
  if (tasks && errors.length === 0) return;
  tests.push({
    file: file.filepath,
    project: file.projectName,
    titles,
    status: { pass: "passed", fail: "failed" }[result?.state] ?? "skipped",
    message: errors.map((error) => [describe(error), error.diff ?? []].flat().join("\n")).join("\n"),
  });
}

function watchMocha() {
  const patched = new WeakSet();
  onLoad((_request, exported) => {
    if (typeof exported !== "function" || exported.name !== "Mocha" || patched.has(exported)) return exported;
    patched.add(exported);
    const { prototype } = exported.Runner;
    const { emit } = prototype;
    exported.Suite.prototype.bail = function (...values) {
      return values.length > 0 && this;
    };
    prototype.emit = function (event, test, error, ...rest) {
      if (event === "start") begin();
      const status = { pass: "passed", fail: "failed", pending: "skipped" }[event];
      if (status) {
        // A failing hook counts against its suite, since it has no result when it passes.
        const titles = test.titlePath().slice(0, test.type === "hook" ? -1 : undefined);
        tests.push({ file: test.file ?? undefined, titles, status, message: error && describe(error) });
      }
      return emit.call(this, event, test, error, ...rest);
    };
    return exported;
  });
}

function mainScript() {
  try {
    return realpathSync(process.argv[1]).replaceAll("\\", "/");
  } catch {
    return "";
  }
}

if (isMainThread && !process.env.TEAM_RELAY_IN_RUNNER) {
  const script = mainScript();
  if (script.endsWith("/vitest/vitest.mjs")) watchVitest(join(script, "..")).catch(() => {});
  else if (/\/node_modules\/(jest|jest-cli|react-scripts|@craco\/craco)\//.test(script)) watchJest();
  else if (script.includes("/node_modules/mocha/")) watchMocha();
  else {
    watchNodeTest();
    if (process.execArgv.includes("--test")) begin();
  }
}
