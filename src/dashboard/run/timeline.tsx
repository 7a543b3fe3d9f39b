import type { VNode } from "preact";
import type { Mark, RunView, Track } from "../../contract/dashboard.ts";
import type { WorkerStatus } from "../../contract/status.ts";
import { duration } from "../../contract/text.ts";
import { byRole, timeOfDay, words } from "../format.ts";
import { type Tone, toneOf } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Panel } from "../parts/panel.tsx";

/** Below this share of the track, a stretch is under a pixel wide. Leaving those out bounds what is drawn. */
const THINNEST = 1 / 1000;

interface TimelineProps {
  view: RunView;
  /** All that the run has had, also when the view is of its past. */
  workers: WorkerStatus[];
  position?: number;
  onMove(seq: number): void;
}

/** A track for the run and each worker over time, and a slider along the journal. */
export function Timeline({ view, workers, position, onMove }: TimelineProps): VNode {
  const { tracks, latestSeq } = view;
  const now = useNow(1000);
  const marks = tracks[0]?.marks ?? [];
  const start = marks[0]?.at ?? now;
  const last = marks.at(-1);
  const isOver = ["final-acceptance-pass", "canceled", "failed"].includes(last?.state ?? "");
  const end = Math.max(start + 1, isOver ? (last?.at ?? now) : now);
  const seq = position ?? latestSeq;
  const order = byRole(workers).map(({ alias }) => alias);
  const rank = ({ alias = "" }: Track): number => order.indexOf(alias);

  return (
    <Panel title="Timeline" aside={`${timeOfDay(start)} to ${isOver ? timeOfDay(end) : "now"}`}>
      <div class="tracks">
        {tracks
          .toSorted((one, other) => rank(one) - rank(other))
          .map((track) => (
            <TrackRow
              key={track.alias}
              track={track}
              ofRun={marks}
              start={start}
              end={end}
              cursor={position === undefined ? undefined : view.at}
              onMove={onMove}
            />
          ))}
        <label for="position">event {seq.toLocaleString("en")}</label>
        <input
          id="position"
          type="range"
          aria-label="Position in the journal"
          min={1}
          max={latestSeq}
          value={seq}
          onInput={({ currentTarget }) => onMove(currentTarget.valueAsNumber)}
        />
      </div>
    </Panel>
  );
}

interface TrackRowProps {
  track: Track;
  ofRun: Mark[];
  start: number;
  end: number;
  cursor?: number;
  onMove(seq: number): void;
}

function TrackRow({ track: { alias, marks }, ofRun, start, end, cursor, onMove }: TrackRowProps): VNode {
  const share = (at: number): number => Math.min(1, (at - start) / (end - start));
  const named = marks.map((mark) => ({ ...mark, name: nameOf(mark.state, alias) }));
  const turns = named.filter(({ name }, index) => name !== named[index - 1]?.name);
  const stretches = turns
    .map((mark, index) => ({ ...mark, until: turns[index + 1]?.at ?? end }))
    .filter(({ at, until }) => share(until) - share(at) >= THINNEST);
  return (
    <>
      <span>{alias ?? "run"}</span>
      <div class="track">
        {stretches.map(({ seq, at, until, state, name }) => (
          <button
            key={seq}
            type="button"
            tabIndex={-1}
            data-tone={toneIn(
              state,
              alias,
              ofRun.findLast((mark) => mark.seq <= seq),
            )}
            style={{ left: `${share(at) * 100}%`, width: `${(share(until) - share(at)) * 100}%` }}
            title={`${name}, ${duration(until - at)} from ${timeOfDay(at)}`}
            onClick={() => onMove(seq)}
          >
            <span>{name}</span>
          </button>
        ))}
        {cursor !== undefined && <i class="cursor" style={{ left: `${share(cursor) * 100}%` }} />}
      </div>
    </>
  );
}

/** A worker passes through several inner states in each turn, which would only chop its track up. */
function nameOf(state: string, alias: string | undefined): string {
  const [top = "", inner = top] = state.split(".");
  if (top === "blocker") return `blocker · ${words(inner)}`;
  if (alias === undefined) return inner;
  return top === "progress" ? "working" : top;
}

/** A worker at work has the colour of the run's stage. One that has handed in is idle, which a colour would hide. */
function toneIn(state: string, alias: string | undefined, run?: Mark): Tone | "idle" {
  if (alias === undefined || state.startsWith("blocker")) return toneOf(state);
  if (!state.startsWith("progress")) return "idle";
  return toneOf(run?.state ?? "") === "review" ? "review" : "active";
}
