import { execFileSync } from "node:child_process";
import { PassThrough } from "node:stream";
import { runProgram } from "../../../bench/evaluate/program.ts";
import { createPrinter } from "../../../src/cli/terminal/printer.ts";
import { temporaryFolder, write } from "../../host/workspace/sandbox.ts";

export const check = "node --test";

/** `mean` is wrong for an empty list, in two places that the tests tell apart. */
export const faultyCode = `exports.mean = (values) => {
  return values.reduce((a, b) => a + b) / values.length;
};
exports.sign = (value) => {
  if (value === 0) return 0;
  return value / Math.abs(value);
};
exports.last = (values) => values[values.length - 1];
`;

export const fixedCode = faultyCode
  .replace("a + b) / values.length", "a + b, 0) / (values.length || 1)")
  .replace("length - 1]", "length - 1] ?? 0");

export const testFile = (name: string, assertion: string) => `const assert = require("node:assert");
const { test } = require("node:test");
const { mean, sign, last } = require("./numbers.js");

test("${name}", () => {
  ${assertion};
});
`;

export const hiddenTest = testFile("an empty list gives 0", "assert.deepEqual([mean([]), last([])], [0, 0])");
export const message = '--empty lists: give "0"\n\nThey throw today.';

/** A repository whose last commit, `fix`, repairs `numbers.js` and adds a test. */
export function repositoryWithFix() {
  const folder = temporaryFolder();
  const home = temporaryFolder({ ".gitconfig": "[user]\nname = U\nemail = u@localhost\n" });
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trim();
  function commit(text: string, files: object) {
    write(folder, files);
    git("add", "--all");
    git("commit", "--allow-empty-message", "--message", text);
    return git("rev-parse", "HEAD");
  }

  git("init", "--initial-branch=main");
  const root = commit("Begin", {
    "numbers.js": faultyCode,
    "sign.test.js": testFile("the sign of 0 is 0", "assert.equal(sign(0), 0)"),
  });
  const fix = commit(message, { "numbers.js": fixedCode, "empty.test.js": hiddenTest });
  return { folder, env, git, commit, root, fix };
}

/** The command, in this process. */
export async function evaluate(args: string[], env, signal = new AbortController().signal) {
  const streams = [new PassThrough(), new PassThrough()];
  const [out, err] = streams.map((stream) => createPrinter(stream, {}));
  const code = await runProgram(args, { env, cwd: env.HOME, out, err }, signal);
  const [stdout, stderr] = streams.map((stream) => String(stream.read() ?? ""));
  return { code, stdout, stderr };
}

/** The rows of the table at the end of the output, as lists of cells. */
export const tableIn = (stdout: string) =>
  stdout
    .slice(stdout.lastIndexOf("\n\n"))
    .trim()
    .split("\n")
    .map((row) => row.split(/ {2,}/));
