import type { VNode } from "preact";
import type { CandidateView } from "../../contract/dashboard.ts";
import { shortUsage } from "../../contract/labels.ts";
import { plural } from "../../contract/text.ts";
import { Badge } from "../parts/badge.tsx";
import { Panel } from "../parts/panel.tsx";
import { Pairs } from "../parts/text.tsx";
import { LineCounts } from "./change/file-list.tsx";

export function Candidates({ candidates }: { candidates: CandidateView[] }): VNode | null {
  if (candidates.length === 0) return null;
  return (
    <Panel title="Candidates">
      <ul class="candidates">
        {candidates.map((candidate, index) => (
          <Candidate key={index} {...candidate} />
        ))}
      </ul>
    </Panel>
  );
}

function Candidate({ label, state, why, worker, model, usage, figures }: CandidateView): VNode {
  const tone = state === "won" ? "good" : "quiet";
  const fate = { won: "chosen", dropped: why ? "dropped" : "not chosen", open: "not judged" }[state];
  return (
    <li data-tone={tone}>
      <div class="who">
        <h3>Candidate {label}</h3>
        <Badge name={fate} tone={tone} />
      </div>
      <Pairs
        of={{
          Worker: worker,
          Model: model && <code>{model}</code>,
          Tests: figures?.passed !== undefined && `${figures.passed} passed, ${figures.failed} failed`,
          Fixes: figures && plural(figures.fixed, "test"),
          Change: figures && (
            <>
              {plural(figures.files, "file")} <LineCounts of={figures} />
            </>
          ),
          Cost: usage && shortUsage(usage),
        }}
      />
      {why && <p class="note">{why}</p>}
    </li>
  );
}
