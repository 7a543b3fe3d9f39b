import type { VNode } from "preact";
import type { RunStatus } from "../../contract/status.ts";
import { Fold, Output, Panel } from "../parts/panel.tsx";
import { Prose } from "../parts/text.tsx";

/** What came of a run: that its change was not applied, its answer, and its report. */
export function Result({ status: { outcome, detail } }: { status: RunStatus }): VNode {
  const { answer, report } = detail ?? {};
  // After its headline, the report's first paragraph says where the change is and how to get it.
  const whereabouts = report?.split("\n\n")[0]?.split("\n").slice(1).join("\n") ?? "";
  return (
    <>
      {outcome === "not_applied" && (
        <section class="attention" data-tone="warn" aria-label="Not applied">
          <div>
            <h2>Not applied: the change is not in your files</h2>
            <Prose text={whereabouts} />
          </div>
        </section>
      )}
      {(answer || report) && (
        <Panel title={answer ? "Answer" : "Result"}>
          {answer && <p class="prose">{answer}</p>}
          {report && (
            <Fold summary="Final report">
              <Output label="Final report" text={report} />
            </Fold>
          )}
        </Panel>
      )}
    </>
  );
}
