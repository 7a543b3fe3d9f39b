// What the text of a test file says of its tests, with no runner. It knows the usual forms of the common frameworks.
import { TEST_NAME_SEPARATOR } from "../../contract/checks.ts";
import { isTestPath, type Revision } from "./judges.ts";

export interface WrittenTest {
  readonly title: string;
  /** Of its heading, counted from 1. */
  readonly line: number;
  /** From its heading to the next test's. */
  readonly lines: string[];
  readonly isSkipped: boolean;
}

const headings = [
  /^\s*(?:@test |(?:x|t\.)?(?:test|it|specify)(?:\.\w+)*[( ]\s*)(["'`])(?<title>.+?)\1/,
  /^\s*(?:(?:public|async) )*(?:def|func|function|void) (?<title>[tT]est\w*)/,
];
/** A function is a test if an attribute before it says so. */
const anyFunction = /\b(?:fn|fun|void|Task) (?<title>\w+)\(/;
const attribute = /^\s*(@|#?\[)/;
const marksTest = /\b(Test|test|Fact|Theory)\b/;
const skips = /^\s*(x(it|test)\b|(it|test)\.(skip|todo)\b|(@|#?\[).*\b(skip|Skip|ignore|Ignore|Disabled)\b)/;

const code = /\.([cm]?[jt]sx?|py|go|rs|rb|php|java|kts?|scala|cs|swift|exs|c|cc|cpp|sh|bats)$/;
const support = /helper|util|setup|support|fixture|mock|common|conftest|__init__|testdata/i;

export function testsIn(text = ""): WrittenTest[] {
  const tests: WrittenTest[] = [];
  let attributes: string[] = [];
  for (const [at, line] of text.split(/\r?\n/).entries()) {
    const forms = [...attributes, line].some((each) => attribute.test(each) && marksTest.test(each))
      ? [...headings, anyFunction]
      : headings;
    const title = forms.map((form) => form.exec(line)?.groups?.title).find(Boolean);
    const isSkipped = [...attributes, line].some((each) => skips.test(each));
    if (title) tests.push({ title, line: at + 1, lines: [], isSkipped });
    tests.at(-1)?.lines.push(line);
    attributes = !title && attribute.test(line) ? [...attributes, line] : [];
  }
  return tests;
}

/** The tests that a change deletes or skips, and has in no other file. A file with no titles stands for its tests. */
export function lostTests(revisions: readonly Revision[]): string[] {
  const running = (text: string | undefined): string[] =>
    testsIn(text).flatMap(({ title, isSkipped }) => (isSkipped ? [] : title));
  const files = revisions.filter(({ path }) => code.test(path));
  const gained = files.flatMap(({ before, after }) => without(running(after), running(before)));
  return files.flatMap(({ path, before, after }) => {
    if (testsIn(before).length > 0)
      return without(running(before), running(after)).flatMap((title) =>
        take(gained, title) ? [] : path + TEST_NAME_SEPARATOR + title,
      );
    const hasMoved = files.some((other) => other.before === undefined && other.after === before);
    return after === undefined && isTestPath(path) && !support.test(path) && !hasMoved ? path : [];
  });
}

/** The tests into which a change has put a `return` that always keeps the rest of them from running. */
export function testsCutShort({ path, before, after }: Revision): string[] {
  const cutShort = (text: string | undefined): string[] =>
    testsIn(text).flatMap(({ title, lines, isSkipped }) => (!isSkipped && returnsEarly(lines) ? title : []));
  return without(cutShort(after), cutShort(before)).map((title) => path + TEST_NAME_SEPARATOR + title);
}

function returnsEarly([heading = "", ...rest]: readonly string[]): boolean {
  if (!/(\{|:| do)\s*$/.test(heading)) return false;
  const indentOf = (line = ""): number => line.search(/\S/);
  const lines = rest.filter((line) => /\S/.test(line) && !/^\s*(\/\/|#)/.test(line));
  const end = lines.findIndex((line) => indentOf(line) <= indentOf(heading));
  const body = end < 0 ? lines : lines.slice(0, end);
  return body.some(
    (line, at) =>
      indentOf(line) === indentOf(body[0]) &&
      /^\s*return( [\w.]+(\(\))?)?;?\s*$/.test(line) &&
      // A function's declaration takes effect wherever it stands.
      /^\s*(?!(async )?function\b)\w/.test(body[at + 1] ?? ""),
  );
}

/** Each of `others` cancels one equal item. */
function without(items: readonly string[], others: readonly string[]): string[] {
  const left = [...others];
  return items.filter((item) => !take(left, item));
}

function take(items: string[], item: string): boolean {
  const at = items.indexOf(item);
  if (at >= 0) items.splice(at, 1);
  return at >= 0;
}
