// Which files, and which parts of files, decide what a check says: tests, their helpers and data, scripts and config.
import { posix } from "node:path";
import { isRecord } from "../../contract/records.ts";
import { parseJson, type Scripts } from "./scripts.ts";

/** A changed file. A side is undefined where the file does not exist, and empty if it is not text. */
export interface Revision {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface JudgeChange {
  /** False if it only adds tests. */
  readonly canWeaken: boolean;
  /** The new file with its judging parts as they were. Unset if the whole file judges. */
  readonly restored?: string;
  /** Examples in comments were changed, which cannot be put back apart from the code. */
  readonly changesDocTests?: boolean;
}

/** The files whose text `judgeChange` needs. */
export const readAsText =
  /\.([cm]?[jt]sx?|py|go|rs|rb|php|java|kts?|scala|cs|swift|exs|c|cc|cpp|sh|bats|snap|toml|cfg|gradle)$|(^|\/)(package\.json|composer\.json|pom\.xml)$/;

const testFile =
  /(^|\/)(tests?|specs?|__(tests|snapshots|mocks|fixtures)__|testdata|e2e)\/|(^|[/._-])(tests?|specs?)([._-][^/]*)?$|[a-z]Tests?\.\w+$|\.(snap|golden)$/;
/** What tests load or compare with, where it lies apart from them. */
const testSupport =
  /(^|\/)(fixtures?|snapshots|goldens?|mocks|expected|testing|test[-_]?(helpers?|utils?|support|lib))(\/|\.\w+$)|(^|[/._-])expected([._-]\w+)*\.(json|txt|out|csv|ya?ml|xml|html)$|\.(expected|approved\.\w+)$/i;
/** A runner loads these into the same process as the old tests, which must pass without their help. */
const collected = /(^|\/)test_[^/]*\.py$|_(test|spec)\.(py|go|rb)$|\.(test|spec)\.[cm]?[jt]sx?$/;
const prose = /(^|\/)(README|CHANGELOG)[^/]*$|^docs?\//i;

/** A tool finds these by itself, so a new one counts too. */
const config = [
  /(^|\/)(\.npmrc|bunfig\.toml|deno\.jsonc?|tsconfig\.json|biome\.jsonc?|\.(mocha|eslint|nyc|c8|babel)rc[^/]*|\.eslintignore)$/,
  /(^|\/)(vitest|vite|jest|playwright|cypress|eslint|babel|ava)\.(config|setup|workspace)\.\w+$|(^|\/)setupTests\.\w+$/,
  /(^|\/)(\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|sitecustomize\.py|\.coveragerc|\.?(ruff\.toml|mypy\.ini)|\.flake8)$/,
  /(^|\/)(\.rspec|phpunit\.[\w.]*xml[\w.]*|\.golangci\.\w+|\.cargo\/config(\.toml)?)$|(^|\/)__mocks__\//,
  /(^|\/)team-relay\.jsonc?$/i,
];
const otherConfig = /(^|\/)(tsconfig[^/]+\.json$|\.ci\/|\.github\/workflows\/)/;

/** What keeps the tests around it from running or failing. */
const disabling =
  /\.(skip|only|todo|fails|failing|skipIf|Skip\w*)\b|\b(x|f)(it|describe|test)\(|\b(skip|only|todo): |\b(xfail|skipif|expectedFailure)\b|#\[(ignore|should_panic|cfg\()|@(Disabled|Ignore)|\b(process|sys|os)\._?[eE]xit\b|^(if .*)?return;?$|^\/\*(?!.*\*\/)(?!\*)|^\/\/go:build|\b(vi|jest)\.mock\(|^func TestMain\(|^(try\b|exit 0)/;
const importLine = /^(import|from|use|using)\b|\brequire\(/;

const manifestKeys = ["jest", "mocha", "ava", "c8", "nyc", "eslintConfig", "babel", "wireit"];
const sectionsOf: Record<string, RegExp> = {
  "pyproject.toml": /^\[+tool\.(pytest|coverage|mypy|ruff|pyright|tox)\b/,
  "setup.cfg": /^\[(tool:pytest|coverage|mypy|flake8|tox|testenv)\b/,
  "Cargo.toml": /^\[+(test|lib|(workspace\.)?lints|profile\.test)\b/,
};
const inlineTests = /^([ \t]*)(#\[(cfg\(test\)|(\w+::)?test)\]|if \(import\.meta\.vitest\))/gm;

/** Undefined if the change leaves alone whatever in this file judges. `isHelper` is for one that its name does not show. */
export function judgeChange(revision: Revision, scripts: Scripts, isHelper = false): JudgeChange | undefined {
  const { path, before, after } = revision;
  const name = posix.basename(path);
  if (config.some((pattern) => pattern.test(path))) return { canWeaken: true };
  if (before === undefined) return judgeNewFile(path, after ?? "");
  if (scripts.files.has(path) && !testFile.test(path)) return { canWeaken: true };
  if (otherConfig.test(path)) return { canWeaken: true };
  if (isHelper || ((testFile.test(path) || testSupport.test(path)) && !prose.test(path))) {
    const keeps = name.endsWith(".snap") ? keepsSnapshots : keepsTests;
    return { canWeaken: !before || !after || !keeps(before, after) };
  }
  if (after === undefined) return undefined;

  if (name === "package.json" || name === "composer.json") return judgeManifest(before, after, scripts);
  if (/^(pom\.xml|build\.gradle(\.kts)?)$/.test(name)) {
    const [was, is] = [before, after].map((text) =>
      text.match(/.*(skip|exclude|include|ignore|enabled).*/gi),
    );
    return String(was) === String(is) ? undefined : { canWeaken: true };
  }
  const section = sectionsOf[name];
  if (section) {
    const parts = (text: string): string[] => text.split(/^(?=\[)/m).filter((part) => section.test(part));
    return judgeParts(parts(before), parts(after), after, () => false);
  }
  if (docTestsIn(before).some((line) => !after.includes(line)))
    return { canWeaken: true, restored: after, changesDocTests: true };
  const own = inlineTestsIn(before);
  return own.length > 0 ? judgeParts(own, inlineTestsIn(after), after, keepsTests) : undefined;
}

/** Whether a file is a test, or a helper or fixture of tests, by its name. */
export function isTestPath(path: string): boolean {
  return (
    (testFile.test(path) || testSupport.test(path) || posix.basename(path) === "conftest.py") &&
    !prose.test(path)
  );
}

/** The code with the inline tests of another version of its file. Undefined if that has none, or the same. */
export function withInlineTestsOf(version: string, code: string): string | undefined {
  const tests = inlineTestsIn(version);
  return tests.length > 0 ? judgeParts(tests, inlineTestsIn(code), code, keepsTests)?.restored : undefined;
}

function judgeNewFile(path: string, text: string): JudgeChange | undefined {
  // These run before every test of their package.
  if (path.endsWith("_test.go") && /^func (TestMain|init)\(/m.test(text)) return { canWeaken: true };
  return /\.(snap|golden)$/.test(path) || collected.test(path) ? { canWeaken: false } : undefined;
}

function judgeManifest(before: string, after: string, { names }: Scripts): JudgeChange | undefined {
  const [was, is] = [parseJson(before), parseJson(after)];
  if (!isRecord(was) || !isRecord(is)) return undefined;
  const judging = (manifest: Record<string, unknown>): string => {
    const scripts = Object.entries(isRecord(manifest.scripts) ? manifest.scripts : {});
    const run = scripts.filter(([script]) => names.has(script)).sort();
    return JSON.stringify([run, manifestKeys.map((key) => manifest[key])]);
  };
  if (judging(was) === judging(is)) return undefined;
  const kept = Object.fromEntries(["scripts", ...manifestKeys].map((key) => [key, was[key]]));
  return { canWeaken: true, restored: JSON.stringify({ ...is, ...kept }, null, 2) };
}

/** Each old part takes the place of a new one. Those left over go at the end. */
function judgeParts(
  old: readonly string[],
  parts: readonly string[],
  text: string,
  keeps: (before: string, after: string) => boolean,
): JudgeChange | undefined {
  const [was = "", is = ""] = [old, parts].map((each) => each.map((part) => part.trim()).join("\n"));
  if (was === is) return undefined;
  const replaced = parts.reduce(
    (rest, part, at) => rest.replace(part, () => (old[at] ? `${old[at]}\n` : "")),
    text,
  );
  return { canWeaken: !keeps(was, is), restored: [replaced, ...old.slice(parts.length)].join("\n") };
}

/** The test modules and test functions in a source file, each up to the brace that closes it. */
function inlineTestsIn(text: string): string[] {
  const blocks: string[] = [];
  let end = 0;
  for (const { index: start } of text.matchAll(inlineTests)) {
    if (start < end) continue;
    let depth = 0;
    const tokens = /\/\/.*|r(#+)"[\s\S]*?"\1|"(\\[\s\S]|[^"\\])*"|'(\\.|[^'\\])'|[{};]/g;
    tokens.lastIndex = start;
    end = text.length;
    for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
      if (token[0] === "{") depth += 1;
      if (token[0] === "}") depth -= 1;
      if (depth > 0 || !/^[};]$/.test(token[0])) continue;
      end = tokens.lastIndex;
      break;
    }
    blocks.push(text.slice(start, end));
  }
  return blocks;
}

/** Rust's assertions in doc comments, and Python's examples with what they print. */
function docTestsIn(text: string): string[] {
  return text.match(/(?<=^[ \t]*\/\/[/!] +)assert.*|(?<=^[ \t]*)>>> .*(\n(?![ \t]*(>>>|"""|$)).*)?/gm) ?? [];
}

/** Whether every line is still there, in order, and no added one can turn a test off. Imports may grow. */
export function keepsTests(before: string, after: string): boolean {
  const linesOf = (text: string): string[] =>
    text.split("\n").flatMap((line) => line.trim().replace(/,$/, "") || []);
  const words = new Set(after.split(/[\s,{}()]+/));
  const isGrownImport = (line: string): boolean =>
    importLine.test(line) && line.split(/[\s,{}()]+/).every((word) => !word || words.has(word));
  const [old, lines] = [linesOf(before), linesOf(after)];
  const switches = (each: string[]): number => each.filter((line) => disabling.test(line)).length;

  let at = 0;
  for (const line of old.filter((each) => !isGrownImport(each))) {
    at = lines.indexOf(line, at) + 1;
    if (at === 0) return false;
  }
  return switches(lines) <= switches(old);
}

function keepsSnapshots(before: string, after: string): boolean {
  return before.split(/^(?=exports\[)/m).every((snapshot) => after.includes(snapshot.trim()));
}
