import type { ReportedTest } from "./test-result.ts";

/** Reads the output of `cargo test`. */
export function readCargoTests(output: string): ReportedTest[] {
  return output
    .replace(/^error: \d+ targets? failed:.*/ms, "")
    .split(/^(?= +(?:Running|Doc-tests) )/m)
    .flatMap(readTarget);
}

function readTarget(text: string): ReportedTest[] {
  const file = targetOf(text);
  if (!file) return [];
  const messages = new Map(
    [...text.matchAll(/^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)/gms)].map(([, name, log]) => [
      name,
      log,
    ]),
  );
  const failed = new Set(/^failures:\n((?: {4}.+\n)+)\ntest result/m.exec(text)?.[1]?.trim().split(/\n +/));
  const hasEnded = /^test result: /m.test(text);

  const tests = [...text.matchAll(/^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (.*)/gm)].map(
    ([, name = "", verdict = ""]): ReportedTest => {
      // With `--nocapture`, what a test prints comes before its verdict.
      const fails = failed.has(name) || verdict === "FAILED" || (!hasEnded && !/^(ok|ignored)/.test(verdict));
      return {
        file,
        titles: name
          .replace(/ ?\(line \d+\)$/, "")
          .split(/::| - ?/)
          .filter(Boolean),
        status: fails ? "failed" : verdict.startsWith("ignored") ? "skipped" : "passed",
        message: messages.get(name)?.replace(/^note: run with `RUST_BACKTRACE.*/m, ""),
      };
    },
  );
  // It crashed, or has a harness of its own.
  if (!hasEnded) {
    const status = /^error: (doc)?test failed/m.test(text) ? "failed" : "passed";
    tests.push({
      file,
      titles: [],
      status,
      message: text.replace(/^.*\n|^test .* ok\n|^running \d+ tests?\n/g, ""),
    });
  }
  return tests;
}

/** Each crate of a workspace has a `src/lib.rs`, so unit tests go by the crate's name. */
function targetOf(text: string): string | undefined {
  const [, documented] = /^ +Doc-tests (\S+)/.exec(text) ?? [];
  if (documented) return `${documented} (doc tests)`;
  const [, unit, path, crate] =
    /^ +Running (unittests )?(.+?) \(.*[\\/](.+)-[\da-f]+(?:\.exe)?\)/.exec(text) ?? [];
  return unit ? `${crate} (${path})` : path;
}
