import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Patch } from "../../contract/dashboard.ts";
import type { RunStatus } from "../../contract/status.ts";
import { plural } from "../../contract/text.ts";
import type { Changes } from "../../contract/workspace.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { Pager } from "../parts/pager.tsx";
import { Fold, Panel, Scroller } from "../parts/panel.tsx";
import { Pending } from "../parts/placeholders.tsx";
import { type DiffLine, readDiff } from "./diff.ts";

const FILES_A_PAGE = 50;
const LINES_A_PAGE = 500;
/** A change of up to this many lines starts unfolded. */
const SHORT = 200;

export function Change({ status: { runId, detail }, isPast }: { status: RunStatus; isPast: boolean }): VNode {
  const changes = detail?.changes;
  if (!changes?.fileCount) {
    return (
      <Panel title="Change">
        <p class="none">
          {changes ? "No file was changed." : "The change shows here once it has been checked."}
        </p>
      </Panel>
    );
  }
  return (
    <Panel
      title="Change"
      aside={[plural(changes.fileCount, "file"), detail?.branch].filter(Boolean).join(" · ")}
    >
      {changes.diff !== undefined ? (
        <Files diff={changes.diff} changes={changes} />
      ) : isPast ? (
        <p class="none">Of a change this long, only the latest diff is kept.</p>
      ) : (
        <LongChange runId={runId} changes={changes} />
      )}
    </Panel>
  );
}

function LongChange({ runId, changes }: { runId: string; changes: Changes }): VNode {
  const load = (): Promise<Patch> => request(`/runs/${encodeURIComponent(runId)}/patch`);
  const { data, error } = useLive(JSON.stringify(changes), load, () => false);
  if (!data) return <Pending error={error} />;
  return (
    <>
      <Files diff={data.text} changes={changes} />
      {data.cut && (
        <p class="note">
          The diff is cut here. All of it is in <code>{changes.patchFile}</code>.
        </p>
      )}
    </>
  );
}

function Files({ diff, changes }: { diff: string; changes: Changes }): VNode {
  const files = useMemo(() => readDiff(diff), [diff]);
  const [wanted, setOffset] = useState(0);
  const offset = wanted < files.length ? wanted : 0;
  const isShort = files.reduce((sum, { lines }) => sum + lines.length, 0) <= SHORT;
  return (
    <>
      {files.slice(offset, offset + FILES_A_PAGE).map(({ path, lines }) => (
        <Fold
          key={path}
          startsOpen={isShort}
          summary={
            <>
              <code class="grows">{path}</code>
              {changes.affectChecks.includes(path) && <Badge name="affects the checks" tone="warn" />}
              <span class="count" data-tone="good">
                +{lines.filter(({ kind }) => kind === "added").length}
              </span>
              <span class="count" data-tone="bad">
                −{lines.filter(({ kind }) => kind === "removed").length}
              </span>
            </>
          }
        >
          <Lines path={path} lines={lines} />
        </Fold>
      ))}
      <Pager of="files" offset={offset} size={FILES_A_PAGE} total={files.length} onTurn={setOffset} />
    </>
  );
}

function Lines({ path, lines }: { path: string; lines: DiffLine[] }): VNode {
  const [wanted, setOffset] = useState(0);
  const offset = wanted < lines.length ? wanted : 0;
  return (
    <>
      <Scroller label={`Diff of ${path}`}>
        <pre class="diff">
          {lines.slice(offset, offset + LINES_A_PAGE).map(({ kind, number, text }, index) => (
            <span key={index} data-kind={kind} data-number={number}>
              {text}
            </span>
          ))}
        </pre>
      </Scroller>
      <Pager of="lines" offset={offset} size={LINES_A_PAGE} total={lines.length} onTurn={setOffset} />
    </>
  );
}
