import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import type { Action, Intervention } from "../../contract/interventions.ts";
import type { RunStatus } from "../../contract/status.ts";
import { capitalized } from "../format.ts";
import { call } from "../hub/requests.ts";
import { Refusal } from "../parts/placeholders.tsx";
import { InterventionDialog } from "./intervention-dialog.tsx";
import { type Details, type Form, formFor } from "./intervention-forms.ts";

const Controls = createContext<{ possible: Intervention[]; begin(intervention: Intervention): void }>({
  possible: [],
  begin() {},
});

interface SteeringProps {
  status: RunStatus;
  isPast: boolean;
  children: ComponentChildren;
}

/** Carries out what the buttons beneath it ask for, and says what came of it. */
export function Steering({ status, isPast, children }: SteeringProps): VNode {
  const { runId, detail, attentionItems } = status;
  const possible = isPast ? [] : (detail?.possibleActions ?? []);
  const [asking, setAsking] = useState<{ intervention: Intervention; form: Form }>();
  const [outcome, setOutcome] = useState<{ changed?: string; refusal?: string; isPending?: boolean }>({});

  async function intervene(intervention: Intervention, details?: Details): Promise<void> {
    if (outcome.isPending) return;
    setOutcome({ isPending: true });
    try {
      const { changed } = await call("team_intervene", { runId, ...intervention, ...details });
      setOutcome({ changed });
      setAsking(undefined);
    } catch (error) {
      setOutcome({ refusal: messageOf(error) });
    }
  }

  function begin(intervention: Intervention): void {
    const form = formFor(intervention, attentionItems);
    if (!form) return void intervene(intervention);
    setOutcome({});
    setAsking({ intervention, form });
  }

  function close(): void {
    setAsking(undefined);
    setOutcome(({ changed }) => ({ changed }));
  }

  return (
    <Controls.Provider value={{ possible, begin }}>
      <article class="stack">
        {outcome.refusal && !asking && <Refusal message={outcome.refusal} isUrgent />}
        {children}
      </article>
      <div role="status">{outcome.changed && <p class="toast">{outcome.changed}</p>}</div>
      {asking && (
        <InterventionDialog
          {...asking}
          refusal={outcome.refusal}
          onSubmit={(details) => intervene(asking.intervention, details)}
          onClose={close}
        />
      )}
    </Controls.Provider>
  );
}

interface InterventionButtonsProps {
  /** A worker's alias. Without it, the interventions are the run's. */
  target?: string;
  only?: readonly string[];
  except?: readonly Action[];
  suggested?: string;
}

/** A button for each intervention that the chart would take now. */
export function InterventionButtons({ target, only, except, suggested }: InterventionButtonsProps): VNode {
  const { possible, begin } = useContext(Controls);
  const interventions = possible
    .filter(({ action, targetAlias }) => targetAlias === target && (only?.includes(action) ?? true))
    .filter(({ action }) => !except?.includes(action))
    .sort((one, other) => Number(other.action === suggested) - Number(one.action === suggested));
  return (
    <div class="interventions">
      {interventions.map((intervention) => (
        <button
          key={intervention.action}
          type="button"
          class={intervention.action === suggested ? "primary" : undefined}
          aria-label={`${capitalized(intervention.action)} ${target ?? "the run"}`}
          onClick={() => begin(intervention)}
        >
          {capitalized(intervention.action)}
        </button>
      ))}
    </div>
  );
}
