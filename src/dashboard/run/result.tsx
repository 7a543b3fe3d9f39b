import type { ComponentChildren, VNode } from "preact";
import { runLabel } from "../../contract/labels.ts";
import type { RunStatus } from "../../contract/status.ts";
import { listed } from "../../contract/text.ts";
import { capitalized } from "../format.ts";
import { Fold, Output, Panel } from "../parts/panel.tsx";
import { Prose } from "../parts/text.tsx";

const tones = { good: "good", warning: "warn", bad: "bad", waiting: "quiet", active: "quiet" };

interface ResultProps {
  status: RunStatus;
  summary?: string;
  /** What can be done with the result. */
  children?: ComponentChildren;
}

/** What came of a run: its verdict, where its change is, its answer, and its report. */
export function Result({ status, summary = "", children }: ResultProps): VNode {
  const { outcome, waived, detail } = status;
  const { answer, report } = detail ?? {};
  const pullRequest =
    detail?.landing?.status === "on_branch" ? detail.landing.pushed?.pullRequest : undefined;
  const isNotApplied = outcome === "not_applied";
  const { words, tone } = runLabel(status);
  return (
    <>
      {report && (
        <section
          class="attention"
          data-tone={tones[tone]}
          aria-label={isNotApplied ? "Not applied" : "Verdict"}
        >
          <div>
            <h2>{isNotApplied ? "Not applied: the change is not in your files" : capitalized(words)}</h2>
            {waived && <p class="prose">You waived: {listed(waived, 5)}</p>}
            <Prose text={summary} />
            {/* The forge has written the address. */}
            {pullRequest && /^https?:\/\//.test(pullRequest.url) && (
              <p class="facts">
                <a href={pullRequest.url} target="_blank" rel="noreferrer">
                  Pull request #{pullRequest.number}
                </a>
              </p>
            )}
            <Fold summary="Final report">
              <Output label="Final report" text={report} />
            </Fold>
          </div>
          {children}
        </section>
      )}
      {answer && (
        <Panel title="Answer">
          <p class="prose">{answer}</p>
        </Panel>
      )}
    </>
  );
}
