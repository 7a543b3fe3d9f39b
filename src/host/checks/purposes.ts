import type { CheckRun } from "./run-check.ts";
import { type Reader, scriptsBehind } from "./scripts.ts";

/** What a check is for. Tests may need what a build has written, and never need a linter. */
export type Purpose = "tests" | "builds" | "lints";

const tests = /(\b|_|py|unit|vi|c)(tests?|r?specs?)\b|\b(jest|mocha|ava|tox|bats)\b/;
const lints =
  /lint|\b(type-?check|check[:-]types|format|(go|rust)?fmt|prettier|biome|vet|clippy|cargo check|mypy|pyright|ruff|flake8|black|rubocop|phpstan|noEmit)\b/;
const builds = /\b(build|compile|generate|tsc)\b/;

/** A check of which nothing is known is taken to run tests. */
export async function purposeOf(run: CheckRun, read: Reader, start: string): Promise<Purpose> {
  if (run.tests.length > 0) return "tests";
  const { commands } = await scriptsBehind([run.result.command], read, start);
  // A linter's arguments may name a folder of tests.
  const others = commands.filter((command) => !lints.test(command));
  if (others.some((command) => tests.test(command))) return "tests";
  if (others.some((command) => builds.test(command))) return "builds";
  return others.length < commands.length ? "lints" : "tests";
}
