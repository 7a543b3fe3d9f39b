import type { VNode } from "preact";
import type { CheckStatus, RunStatus } from "../../contract/status.ts";
import { duration } from "../../contract/text.ts";
import { Badge } from "../parts/badge.tsx";
import { Fold, Output, Panel } from "../parts/panel.tsx";

export function Checks({ checks }: { checks: CheckStatus[] }): VNode {
  return (
    <Panel title="Checks">
      {checks.length === 0 && <p class="none">This run has no checks.</p>}
      {checks.map(({ command, status, durationMs, output }) => (
        <Fold
          key={`${command} ${status}`}
          startsOpen={status === "failed" || status === "timed_out"}
          summary={
            <>
              <code class="grows">{command}</code>
              {durationMs !== undefined && (
                <span class="none">
                  {durationMs < 1000 ? `${Math.round(durationMs)} ms` : duration(durationMs)}
                </span>
              )}
              <Badge name={status} />
            </>
          }
        >
          <Output
            label={`Output of ${command}`}
            text={
              output || (output === undefined ? "It has not run on the change yet." : "It printed nothing.")
            }
          />
        </Fold>
      ))}
    </Panel>
  );
}

export function Review({ status: { detail } }: { status: RunStatus }): VNode {
  const findings = detail?.findings ?? [];
  return (
    <Panel title="Review">
      {findings.length === 0 ? (
        <p class="none">No findings.</p>
      ) : (
        <ul class="findings">
          {findings.map((finding) => (
            <li key={finding}>{finding}</li>
          ))}
        </ul>
      )}
      {detail?.report && (
        <Fold summary="Final report">
          <Output label="Final report" text={detail.report} />
        </Fold>
      )}
    </Panel>
  );
}
