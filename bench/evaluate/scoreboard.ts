import { table } from "../../src/cli/terminal/layout.ts";
import { totalUsage, usageFigures } from "../../src/contract/usage-figures.ts";
import type { Attempt } from "./attempt.ts";

export interface Result extends Attempt {
  readonly solver: string;
  /** Whether its change passes the hidden tests. */
  readonly isRight: boolean;
  readonly ms: number;
}

type Verdict =
  "solved" | "wrong change accepted" | "right change refused" | "wrong change refused" | "no change";

export function describeResult(result: Result): string {
  const { solver, usage, ms, reason } = result;
  const figures = [...usageFigures(usage), seconds(ms)].join(", ");
  return `${solver}: ${verdictOf(result)} (${figures})${reason ? `; ${reason}` : ""}`;
}

/** One row for each solver. */
export function scoreboard(results: readonly Result[]): string[] {
  const rows = [...new Set(results.map(({ solver }) => solver))].map((solver) => {
    const own = results.filter((result) => result.solver === solver);
    const count = (verdict: Verdict): string =>
      String(own.filter((each) => verdictOf(each) === verdict).length);
    return [
      solver,
      `${count("solved")} of ${own.length}`,
      count("wrong change accepted"),
      count("right change refused"),
      usageFigures(totalUsage(own.map(({ usage }) => usage))).join(", "),
      seconds(own.reduce((sum, { ms }) => sum + ms, 0)),
    ];
  });
  return table([["", "solved", "wrong accepted", "right refused", "cost", "time"], ...rows], Infinity);
}

function verdictOf({ tree, accepted, isRight }: Result): Verdict {
  if (tree === undefined) return "no change";
  if (accepted) return isRight ? "solved" : "wrong change accepted";
  return isRight ? "right change refused" : "wrong change refused";
}

function seconds(ms: number): string {
  return `${Math.round(ms / 1000).toLocaleString("en")} s`;
}
