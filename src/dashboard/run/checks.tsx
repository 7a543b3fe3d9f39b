import type { VNode } from "preact";
import {
  checkLabel,
  confirmationLabels,
  type Label,
  notableTests,
  testCounts,
} from "../../contract/labels.ts";
import type { CheckStatus, RunStatus } from "../../contract/status.ts";
import { clip, duration } from "../../contract/text.ts";
import { LabelBadge } from "../parts/badge.tsx";
import { Fold, Output, Panel, Scroller } from "../parts/panel.tsx";

export function Checks({ status }: { status: RunStatus }): VNode {
  const { checks, detail } = status;
  const confirmation = detail?.confirmation;
  return (
    <Panel title="Checks">
      {checks.length === 0 && <p class="none">This run has no checks.</p>}
      {checks.map((check) => (
        <Check key={`${check.command} ${check.status}`} check={check} label={checkLabel(check, status)} />
      ))}
      {confirmation && (
        <Fold summary={<LabelBadge label={confirmationLabels[confirmation.status]} />}>
          {confirmation.checks.map((check) => (
            <Check key={check.command} check={check} label={checkLabel(check, status)} />
          ))}
        </Fold>
      )}
    </Panel>
  );
}

function Check({ check, label }: { check: CheckStatus; label: Label }): VNode {
  const { command, durationMs, output, logFile } = check;
  const took =
    durationMs !== undefined && (durationMs < 1000 ? `${Math.round(durationMs)} ms` : duration(durationMs));
  const tests = notableTests(check);
  return (
    <Fold
      startsOpen={label.tone === "bad"}
      summary={
        <>
          <span class="grows check">
            <code>{command}</code>
            <span class="none">{[testCounts(check), took].filter(Boolean).join(" · ")}</span>
          </span>
          <LabelBadge label={label} />
        </>
      }
    >
      {tests.length > 0 && (
        <Scroller label={`Tests of ${command}`}>
          <ul class="tests">
            {tests.map((test) => (
              <li key={`${test.words} ${test.name}`}>
                <LabelBadge label={test} /> <code>{test.name}</code>
                {test.message && <p class="note">{clip(test.message, 600)}</p>}
              </li>
            ))}
          </ul>
        </Scroller>
      )}
      <Output
        label={`Output of ${command}`}
        text={output || (output === undefined ? "It has not run on the change." : "It printed nothing.")}
      />
      {logFile && (
        <p class="note">
          The whole log is <code>{logFile}</code>.
        </p>
      )}
    </Fold>
  );
}
