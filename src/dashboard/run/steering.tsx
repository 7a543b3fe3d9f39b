import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { itemAnsweredBy } from "../../contract/attention.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Action, Intervention } from "../../contract/interventions.ts";
import type { RunStatus } from "../../contract/status.ts";
import { capitalized } from "../format.ts";
import { onChange } from "../hub/feed.ts";
import { call } from "../hub/requests.ts";
import { Refusal } from "../parts/placeholders.tsx";
import { type Dialog, InterventionDialog } from "./intervention-dialog.tsx";
import { type Details, formFor } from "./intervention-forms.ts";

type Request = () => Promise<{ changed: string }>;

interface Controls {
  runId: string;
  isPast: boolean;
  possible: Intervention[];
  /** Makes the intervention, after a dialog if it needs one. */
  begin(intervention: Intervention): void;
  /** Sends any request, and says what came of it. */
  execute(request: Request): void;
  /** The same, once the user has filled in a dialog. */
  ask(dialog: Dialog, request: (details: Details) => ReturnType<Request>): void;
}

const Context = createContext<Controls | undefined>(undefined);

export function useControls(): Controls {
  const controls = useContext(Context);
  if (!controls) throw new Error("A run's buttons belong inside <Steering>.");
  return controls;
}

interface SteeringProps {
  status: RunStatus;
  isPast: boolean;
  children: ComponentChildren;
}

/** Carries out what the buttons beneath it ask for, and says what came of it. */
export function Steering({ status, isPast, children }: SteeringProps): VNode {
  const { runId, detail, attentionItems } = status;
  const possible = isPast ? [] : (detail?.possibleActions ?? []);
  const [asking, setAsking] = useState<{ dialog: Dialog; request: Parameters<Controls["ask"]>[1] }>();
  const [outcome, setOutcome] = useState<{ changed?: string; error?: unknown; isBusy?: boolean }>({});
  // The ref stops a second request at once, and the state shows that the first is under way.
  const isPending = useRef(false);
  const article = useRef<HTMLElement>(null);

  useEffect(
    () =>
      onChange((stream) => {
        if (stream === undefined) setOutcome((last) => (wasHubAway(last.error) ? {} : last));
      }),
    [],
  );

  // A button that has done its work goes, and the keyboard would start again at the top of the page.
  useEffect(() => {
    if (outcome.changed && document.activeElement === document.body)
      article.current?.focus({ preventScroll: true });
  });

  async function execute(request: Request): Promise<void> {
    if (isPending.current) return;
    isPending.current = true;
    setOutcome({ isBusy: true });
    try {
      setOutcome({ changed: (await request()).changed });
      setAsking(undefined);
    } catch (error) {
      setOutcome({ error });
    }
    isPending.current = false;
  }

  const ask: Controls["ask"] = (dialog, request) => {
    setOutcome({});
    setAsking({ dialog, request });
  };

  function begin(intervention: Intervention): void {
    // Taken now, so that the answer is tied to what the user is looking at.
    const item = itemAnsweredBy(intervention, attentionItems);
    const request = (details?: Details): ReturnType<Request> =>
      call("team_intervene", { runId, ...intervention, ...details, itemId: item?.id });
    const form = formFor(intervention, item);
    const isDanger = intervention.action === "cancel";
    if (form) ask({ title: nameOf(intervention), ...form, quotes: item?.reason, isDanger }, request);
    else void execute(request);
  }

  function close(): void {
    setAsking(undefined);
    setOutcome(({ changed }) => ({ changed }));
  }

  const refusal = outcome.error === undefined ? undefined : messageOf(outcome.error);
  return (
    <Context.Provider value={{ runId, isPast, possible, begin, execute, ask }}>
      <article
        ref={article}
        class="stack run"
        tabIndex={-1}
        onClickCapture={dropRepeat}
        onKeyDownCapture={dropRepeat}
      >
        {refusal && !asking && <Refusal message={refusal} isUrgent />}
        {children}
      </article>
      <div role="status">
        {outcome.changed && (
          <p class="toast" data-raised={isPast}>
            {outcome.changed}
          </p>
        )}
      </div>
      {asking && (
        <InterventionDialog
          {...asking.dialog}
          refusal={refusal}
          isBusy={outcome.isBusy}
          onSubmit={(details) => execute(() => asking.request(details))}
          onClose={close}
        />
      )}
    </Context.Provider>
  );
}

function wasHubAway(error: unknown): boolean {
  return error instanceof RelayError && error.code === "HUB_UNAVAILABLE";
}

/** The second half of a double click, or a held key, would hit the button that has just taken the first one's place. */
function dropRepeat(event: MouseEvent | KeyboardEvent): void {
  const isRepeat = "repeat" in event ? event.repeat && event.key === "Enter" : event.detail > 1;
  if (!isRepeat || !(event.target as Element).closest(".interventions button")) return;
  event.preventDefault();
  event.stopPropagation();
}

function nameOf({ action, targetAlias }: Intervention): string {
  return `${capitalized(action)} ${targetAlias ?? "the run"}`;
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
  const { possible, begin } = useControls();
  const rank = ({ action }: Intervention): number => (action === suggested ? 0 : action === "cancel" ? 2 : 1);
  const interventions = possible
    .filter(({ action, targetAlias }) => targetAlias === target && (only?.includes(action) ?? true))
    .filter(({ action }) => !except?.includes(action))
    .sort((one, other) => rank(one) - rank(other));
  const canPause = interventions.some(({ action }) => action === "pause");
  return (
    <div class="interventions">
      {interventions.map((intervention) => (
        <button
          // Resume takes the place of Pause, and so keeps its focus.
          key={intervention.action === "resume" && !canPause ? "pause" : intervention.action}
          type="button"
          class={intervention.action === suggested ? "primary" : undefined}
          aria-label={nameOf(intervention)}
          onClick={() => begin(intervention)}
        >
          {capitalized(intervention.action)}
        </button>
      ))}
    </div>
  );
}
