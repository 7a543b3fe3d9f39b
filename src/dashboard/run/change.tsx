import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { FilePage } from "../../contract/dashboard.ts";
import type { RunStatus } from "../../contract/status.ts";
import { plural } from "../../contract/text.ts";
import type { Changes } from "../../contract/workspace.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Panel } from "../parts/panel.tsx";
import { Pending } from "../parts/placeholders.tsx";
import type { Comments } from "./change/comments.ts";
import { FILES_A_PAGE, FileList } from "./change/file-list.tsx";
import { FileView } from "./change/file-view.tsx";

interface ChangeProps {
  status: RunStatus;
  /** A position of the journal, for the change as it was then. */
  at?: number;
  /** Shown while the status has no change. */
  lastChecked?: Changes;
  /** Without them, no line takes a comment. */
  comments?: Comments;
  children?: ComponentChildren;
}

/** The change, as a list of its files beside the diff of one. */
export function Change({
  status: { runId, detail, outcome },
  at,
  lastChecked,
  comments,
  children,
}: ChangeProps): VNode {
  const changes = detail?.changes ?? lastChecked;
  const absent = outcome ? "No change was checked." : "The change shows here once it has been checked.";
  // A run's own branch may go when it ends. From then on, the verdict says where the change is.
  const aside = changes?.fileCount ? [plural(changes.fileCount, "file"), !outcome && detail?.branch] : [];
  return (
    <Panel title="Change" aside={aside.filter(Boolean).join(" · ")}>
      {lastChecked && (
        <p class="note">This is the change as it was last checked. It has gone back for more work since.</p>
      )}
      {changes?.fileCount ? (
        <Files runId={runId} changes={changes} at={at} comments={comments} />
      ) : (
        <p class="none">{changes ? "No file was changed." : absent}</p>
      )}
      {children}
    </Panel>
  );
}

function Files({
  runId,
  changes,
  at,
  comments,
}: { runId: string; changes: Changes } & Pick<ChangeProps, "at" | "comments">): VNode {
  const [{ filter, offset }, setPage] = useState({ filter: "", offset: 0 });
  const [chosenPath, choose] = useState<string>();
  const path = `/runs/${encodeURIComponent(runId)}/files`;
  const when: Record<string, string> = at === undefined ? {} : { at: String(at) };
  const query = new URLSearchParams({ ...when, filter, offset: String(offset), limit: String(FILES_A_PAGE) });
  const version = JSON.stringify(changes);
  const { data, error } = useLive(
    `${query} ${version}`,
    () => request<FilePage>(`${path}?${query}`),
    () => false,
  );
  if (!data || error) return <Pending error={error} />;

  const chosen = data.files.find((file) => file.path === chosenPath) ?? data.files[0];
  return (
    <>
      <div class="change" data-single={changes.fileCount === 1}>
        {changes.fileCount > 1 && (
          <FileList
            page={data}
            filter={filter}
            offset={offset}
            chosen={chosen?.path}
            commented={comments?.all.map((comment) => comment.path) ?? []}
            onChoose={choose}
            onPage={setPage}
          />
        )}
        {chosen && (
          <FileView
            key={chosen.path}
            file={chosen}
            address={`${path}/${chosen.index}?${new URLSearchParams(when)}`}
            version={version}
            affectsChecks={changes.affectChecks.includes(chosen.path)}
            comments={comments}
          />
        )}
      </div>
      {data.cut && (
        <p class="note">
          The change is too long to list whole. All of it is in <code>{changes.patchFile}</code>.
        </p>
      )}
    </>
  );
}
