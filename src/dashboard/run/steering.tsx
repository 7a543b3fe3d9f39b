import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import type { Action } from "../../contract/interventions.ts";
import { capitalized } from "../format.ts";
import { call } from "../hub/requests.ts";
import { Refusal } from "../parts/placeholders.tsx";
import { type Details, type Move, MoveDialog, needsDialog } from "./move-dialog.tsx";

const Controls = createContext<{ possible: Move[]; begin(move: Move): void }>({ possible: [], begin() {} });

interface SteeringProps {
  runId: string;
  possible: Move[];
  children: ComponentChildren;
}

/** Carries out what the buttons beneath it ask for, and says what came of it. */
export function Steering({ runId, possible, children }: SteeringProps): VNode {
  const [asking, setAsking] = useState<Move>();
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
    if (!needsDialog(move)) return void intervene(move);
    setOutcome({});
    setAsking(move);
  }

  function close(): void {
    setAsking(undefined);
    setOutcome(({ changed }) => ({ changed }));
  }

  return (
    <Controls.Provider value={{ possible, begin }}>
      <article class="stack">
        {outcome.refusal && !asking && <Refusal message={outcome.refusal} />}
        {children}
      </article>
      <div role="status">{outcome.changed && <p class="toast">{outcome.changed}</p>}</div>
      {asking && (
        <MoveDialog
          move={asking}
          refusal={outcome.refusal}
          onSubmit={(details) => intervene(asking, details)}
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
