import type { VNode } from "preact";
import type { ActorSnapshot, JournalEntry } from "../../contract/journal.ts";
import { GOAL } from "../chart/shape.ts";
import { timeOfDay } from "../format.ts";
import { call } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { Pager } from "../parts/pager.tsx";
import { Fold, Output, Panel } from "../parts/panel.tsx";
import { Pending } from "../parts/placeholders.tsx";

const PAGE = 15;

interface JournalProps {
  id: string;
  position?: number;
  latestSeq: number;
  /** The run's last state then gets no colour of success. */
  isNotApplied?: boolean;
  onMove(seq: number): void;
}

/** The page of the journal that holds the position. Pages count from the end, so that the last is full. */
export function Journal({ id, position, latestSeq, isNotApplied, onMove }: JournalProps): VNode {
  const seq = position ?? latestSeq;
  const end = latestSeq - Math.floor((latestSeq - seq) / PAGE) * PAGE;
  const afterSeq = Math.max(0, end - PAGE);
  const load = (): Promise<{ events: JournalEntry[] }> =>
    call("journal_events", { id, afterSeq, limit: end - afterSeq });
  const { data, error } = useLive(String(end), load, () => false);
  const chosen = data?.events.find((entry) => entry.seq === seq);
  const turn = (offset: number): void =>
    onMove(offset < afterSeq ? afterSeq : Math.min(end + PAGE, latestSeq));

  return (
    <Panel
      title="Journal"
      aside={<Pager of="events" offset={afterSeq} size={end - afterSeq} total={latestSeq} onTurn={turn} />}
    >
      {data ? (
        <ol class="journal">
          {data.events.map((entry) => (
            <li key={entry.seq}>
              <button
                type="button"
                aria-current={entry.seq === seq ? "step" : undefined}
                onClick={() => onMove(entry.seq)}
              >
                <span class="seq">{entry.seq}</span>
                <span class="time">{timeOfDay(entry.at)}</span>
                <span class="actor">{entry.actorId.slice(id.length + 1)}</span>
                <code>
                  {withBreaks(entry.type)}
                  {entry.kind === "ignored" && " (ignored)"}
                </code>
                {entry.state && (
                  <Badge
                    name={entry.state}
                    tone={isNotApplied && entry.state === GOAL ? "quiet" : undefined}
                  />
                )}
              </button>
            </li>
          ))}
        </ol>
      ) : (
        <Pending error={error} />
      )}
      <Fold summary={`Data of event ${seq}`}>
        <Output label="The event's data" text={JSON.stringify(chosen?.data ?? {}, null, 2)} />
      </Fold>
      <Fold summary={`Snapshot after event ${seq}`}>
        <Snapshot seq={seq} load={() => call("journal_snapshot", { id, at: position })} />
      </Fold>
    </Panel>
  );
}

function Snapshot({ seq, load }: { seq: number; load(): Promise<ActorSnapshot> }): VNode {
  const { data, error } = useLive(String(seq), load, () => false);
  return data ? (
    <Output label="The snapshot" text={JSON.stringify(data, null, 2)} />
  ) : (
    <Pending error={error} />
  );
}

/** Lets a narrow screen break an event's name after a dot or an underscore. */
function withBreaks(type: string): (string | VNode)[] {
  return type.split(/(?<=[._])/).flatMap((part, index) => [part, <wbr key={index} />]);
}
