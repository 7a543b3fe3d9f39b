import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import type { Action, Move } from "../../contract/interventions.ts";
import type { RunStatus } from "../../contract/status.ts";
import { capitalized } from "../format.ts";
import { call } from "../hub/requests.ts";
import { Refusal } from "../parts/placeholders.tsx";
import { MoveDialog } from "./move-dialog.tsx";
import { type Details, type Form, formFor } from "./move-forms.ts";

const Controls = createContext<{ possible: Move[]; begin(move: Move): void }>({ possible: [], begin() {} });

interface SteeringProps {
  status: RunStatus;
  isPast: boolean;
  children: ComponentChildren;
}

/** Carries out what the buttons beneath it ask for, and says what came of it. */
export function Steering({ status, isPast, children }: SteeringProps): VNode {
  const { runId, detail, attentionItems } = status;
  const possible = isPast ? [] : (detail?.possibleActions ?? []);
  const [asking, setAsking] = useState<{ move: Move; form: Form }>();
  const [outcome, setOutcome] = useState<{ changed?: string; refusal?: string; isPending?: boolean }>({});

  async function intervene(move: Move, details?: Details): Promise<void> {
    if (outcome.isPending) return;
    setOutcome({ isPending: true });
    try {
      const { changed } = await call("team_intervene", { runId, ...move, ...details });
      setOutcome({ changed });
      setAsking(undefined);
    } catch (error) {
      setOutcome({ refusal: messageOf(error) });
    }
  }

  function begin(move: Move): void {
    const form = formFor(move, attentionItems);
    if (!form) return void intervene(move);
    setOutcome({});
    setAsking({ move, form });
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
        <MoveDialog
          {...asking}
          refusal={outcome.refusal}
          onSubmit={(details) => intervene(asking.move, details)}
          onClose={close}
        />
      )}
    </Controls.Provider>
  );
}

interface MovesProps {
  /** A worker's alias. Without it, the moves are the run's. */
  target?: string;
  only?: readonly string[];
  except?: readonly Action[];
  suggested?: string;
}

/** A button for each intervention that the chart would take now. */
export function Moves({ target, only, except, suggested }: MovesProps): VNode {
  const { possible, begin } = useContext(Controls);
  const moves = possible
    .filter(({ action, targetAlias }) => targetAlias === target && (only?.includes(action) ?? true))
    .filter(({ action }) => !except?.includes(action))
    .sort((one, other) => Number(other.action === suggested) - Number(one.action === suggested));
  return (
    <div class="moves">
      {moves.map((move) => (
        <button
          key={move.action}
          type="button"
          class={move.action === suggested ? "primary" : undefined}
          aria-label={`${capitalized(move.action)} ${target ?? "the run"}`}
          onClick={() => begin(move)}
        >
          {capitalized(move.action)}
        </button>
      ))}
    </div>
  );
}
