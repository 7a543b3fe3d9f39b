import type { VNode } from "preact";
import type { Failure } from "../../contract/checks.ts";
import type { RunEvidence } from "../../contract/dashboard.ts";
import type { RunStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";
import type { Tone } from "../parts/badge.tsx";
import { Fold, Panel, Scroller } from "../parts/panel.tsx";

/** A longer list starts folded. */
const FEW = 8;

interface Group {
  title: string;
  tone: Tone;
  tests: (Failure | string)[];
}

/** What the tests say of the change, against the project as it was. Nothing until a check has run on it. */
export function Evidence({ status, evidence }: { status: RunStatus; evidence: RunEvidence }): VNode | null {
  const { checks, detail, waived = [] } = status;
  if (!detail?.changes?.fileCount || checks.every((check) => check.status === "pending")) return null;
  const { shown = [], eitherWay = [], changesCode, unknown } = evidence.tests ?? {};
  const compared = checks.flatMap(({ comparison }) => comparison ?? []);
  const fixedOld = checks
    .flatMap(({ comparison, tests }) => (tests && comparison?.fixed) || [])
    .filter((name) => !shown.some((test) => test.name === name));
  const fixed = [...shown.filter(({ weak }) => !weak), ...fixedOld];
  // A check that cannot be compared counts as one failure.
  const whole = checks.filter(
    ({ comparison, exitCode }) => !comparison && exitCode !== undefined && exitCode !== 0,
  );
  const [failsAlike, fails] = [true, false].map((isAlike) =>
    whole.filter((check) => Boolean(check.failsAlike) === isAlike).map(({ command }) => command),
  );

  const counted: Group[] = [
    { title: "Failed before, pass now", tone: "good", tests: fixed },
    {
      title: "New failures",
      tone: "bad",
      tests: [...compared.flatMap((each) => each.newFailures), ...(fails ?? [])],
    },
    {
      title: "Old failures",
      tone: "warn",
      tests: [...compared.flatMap((each) => each.oldFailures), ...(failsAlike ?? [])],
    },
    { title: "Flaky", tone: "warn", tests: compared.flatMap(({ flaky }) => flaky) },
  ];
  const others: Group[] = [
    { title: "Waived by you", tone: "warn", tests: waived },
    { title: "No longer run as they were", tone: "warn", tests: compared.flatMap(({ missing }) => missing) },
    {
      title: "Pass only as they were changed",
      tone: "warn",
      tests: compared.flatMap(({ unproven }) => unproven),
    },
    {
      title: "Only failed to load or compile before",
      tone: "quiet",
      tests: shown.filter(({ weak }) => weak),
    },
    { title: "Pass with or without the change", tone: "quiet", tests: eitherWay },
    { title: "The tester's tests, as they failed before the fix", tone: "quiet", tests: evidence.reproduced },
  ];
  const isUnproven = changesCode && shown.length + fixedOld.length === 0;

  return (
    <Panel title="Evidence">
      {checks.some(({ tests }) => tests) ? (
        <dl class="tallies">
          {counted.map(({ title, tone, tests }) => (
            <div key={title} data-tone={tests.length > 0 ? tone : "quiet"}>
              <dt>{title}</dt>
              <dd>{tests.length}</dd>
            </div>
          ))}
        </dl>
      ) : (
        <p class="none">The checks give no result for each test, so each was judged as a whole.</p>
      )}
      {(unknown || isUnproven) && <p class="caution">{unknown ?? "No test shows that the change works."}</p>}
      {[...counted, ...others].map(
        (group) => group.tests.length > 0 && <Tests key={group.title} {...group} />,
      )}
    </Panel>
  );
}

function Tests({ title, tone, tests }: Group): VNode {
  const list = (
    <ul class="named-tests" data-tone={tone}>
      {tests.map((test, index) => {
        const { name, message } = typeof test === "string" ? { name: test, message: "" } : test;
        return (
          <li key={index}>
            <code>{name}</code>
            {message && (
              <span class="note">{`${tone === "good" ? "was: " : ""}${oneLine(message, 200)}`}</span>
            )}
          </li>
        );
      })}
    </ul>
  );
  return (
    <Fold summary={`${title} (${tests.length})`} startsOpen={tone !== "quiet" && tests.length <= FEW}>
      {tests.length > FEW ? <Scroller label={title}>{list}</Scroller> : list}
    </Fold>
  );
}
