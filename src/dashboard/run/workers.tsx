import type { VNode } from "preact";
import type { WorkerStatus } from "../../contract/status.ts";
import { clip, dollars } from "../../contract/text.ts";
import { GOAL } from "../chart/shape.ts";
import { byRole, tokens } from "../format.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { Panel } from "../parts/panel.tsx";
import { InterventionButtons } from "./steering.tsx";

export function Workers({ workers }: { workers: WorkerStatus[] }): VNode {
  return (
    <Panel title="Workers">
      {workers.length === 0 && <p class="none">Nobody has joined yet.</p>}
      <ul class="workers">
        {byRole(workers).map(({ alias, state, health, model, usage, lastNote }) => (
          <li key={alias}>
            <div class="who">
              <h3>{alias}</h3>
              <Badge name={state === GOAL ? "approved" : state} tone={toneOf(state)} />
              {["retrying", "stalled", "failed"].includes(health) && <Badge name={health} />}
            </div>
            <div class="facts">
              <code>{model}</code>
              <span>
                {tokens(usage.tokens)} tokens{usage.cost > 0 && ` · ${dollars(usage.cost)}`}
              </span>
            </div>
            <p class="note">{clip(lastNote ?? "", 300)}</p>
            <InterventionButtons target={alias} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
