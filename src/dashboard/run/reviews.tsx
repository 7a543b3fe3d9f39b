import type { VNode } from "preact";
import type { Review } from "../../contract/dashboard.ts";
import type { RunStatus } from "../../contract/status.ts";
import { Badge } from "../parts/badge.tsx";
import { Panel } from "../parts/panel.tsx";

/** Each reviewer's verdict and findings, the latest round first. */
export function Reviews({ status, reviews }: { status: RunStatus; reviews: Review[] }): VNode {
  const rounds = [...new Set(reviews.map(({ round }) => round))].reverse();
  // A run that an earlier version began keeps only what was last asked for.
  const findings = reviews.length === 0 ? (status.detail?.findings ?? []) : [];
  return (
    <Panel title="Review">
      {reviews.length + findings.length === 0 && (
        <p class="none">{status.outcome ? "Not reviewed" : "Not reviewed yet"}</p>
      )}
      <Findings of={findings} />
      {rounds.map((round) => (
        <div key={round} class="round">
          <h3>{round === 0 ? "First hand-in" : `Rework ${round}`}</h3>
          <ul>
            {reviews
              .filter((review) => review.round === round)
              .map((review, index) => (
                <Verdict key={index} {...review} />
              ))}
          </ul>
        </div>
      ))}
    </Panel>
  );
}

function Verdict({ role, accepts, note, findings }: Review): VNode {
  return (
    <li class="verdict">
      <div class="who">
        <strong>{role}</strong>
        <Badge name={accepts ? "approved" : "asked for changes"} tone={accepts ? "good" : "warn"} />
      </div>
      {note && !findings.includes(note) && <p class="note">{note}</p>}
      <Findings of={findings} />
    </li>
  );
}

function Findings({ of: findings }: { of: string[] }): VNode | null {
  if (findings.length === 0) return null;
  return (
    <ul class="findings">
      {findings.map((finding, index) => (
        <li key={index}>{finding}</li>
      ))}
    </ul>
  );
}
