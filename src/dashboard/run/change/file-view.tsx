import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../../contract/dashboard.ts";
import type { ChangedFile } from "../../../contract/workspace.ts";
import { request } from "../../hub/requests.ts";
import { useLive } from "../../hub/use-live.ts";
import { Badge } from "../../parts/badge.tsx";
import { Pager } from "../../parts/pager.tsx";
import { Scroller } from "../../parts/panel.tsx";
import { Pending } from "../../parts/placeholders.tsx";
import { moveFocus } from "./arrow-keys.ts";
import { type Comment, type Comments, placeOf } from "./comments.ts";
import { LineCounts } from "./file-list.tsx";
import { highlighted } from "./highlight.ts";

const LINES_A_PAGE = 500;

const signs = { added: "+", removed: "−", same: "", remark: "" };

interface FileViewProps {
  file: ChangedFile;
  /** Where the hub has its diff. */
  address: string;
  /** Differs when the change does. */
  version: string;
  affectsChecks: boolean;
  comments?: Comments;
}

export function FileView({ file, address, version, affectsChecks, comments }: FileViewProps): VNode {
  const [offset, setOffset] = useState(0);
  const page = `${address}&offset=${offset}&limit=${LINES_A_PAGE}`;
  const { data, error } = useLive(
    `${page} ${version}`,
    () => request<FileDiff>(page),
    () => false,
  );
  return (
    <div class="file">
      <header>
        <code class="grows">{file.path}</code>
        {file.change !== "modified" && <Badge name={file.change} />}
        {affectsChecks && <Badge name="affects the checks" tone="warn" />}
        <LineCounts of={file} />
      </header>
      {data && !error ? (
        <Lines key={data.offset} diff={data} comments={comments} />
      ) : (
        <Pending error={error} />
      )}
      {data && (
        <Pager of="lines" offset={data.offset} size={LINES_A_PAGE} total={data.total} onTurn={setOffset} />
      )}
    </div>
  );
}

function Lines({ diff: { path, lines }, comments }: { diff: FileDiff; comments?: Comments }): VNode {
  const tokens = useMemo(() => highlighted(path, lines), [path, lines]);
  const [focused, setFocused] = useState(lines.findIndex(({ number }) => number !== undefined));
  const [editing, setEditing] = useState<number>();
  const box = useRef<HTMLOListElement>(null);

  function stopEditing(): void {
    box.current?.querySelector<HTMLElement>(`[data-index="${editing}"]`)?.focus();
    setEditing(undefined);
  }

  return (
    <Scroller label={`Diff of ${path}`}>
      <ol ref={box} onKeyDown={(event) => moveFocus(event, "button.number")}>
        {lines.map((line, index) => {
          const comment = comments?.on(path, line);
          return (
            <li key={index}>
              <div class="line" data-kind={line.kind}>
                {comments && line.number !== undefined ? (
                  <button
                    type="button"
                    class="number"
                    data-index={index}
                    tabIndex={index === focused ? 0 : -1}
                    aria-label={`Comment on ${placeOf({ path, line })}`}
                    onFocus={() => setFocused(index)}
                    onClick={() => setEditing(index)}
                  >
                    {line.number}
                  </button>
                ) : (
                  <span class="number">{line.number}</span>
                )}
                <span class="sign">{signs[line.kind]}</span>
                <code>
                  {tokens[index]?.map(({ text, kind }) => (kind ? <span class={kind}>{text}</span> : text))}
                </code>
              </div>
              {comments && index === editing ? (
                <CommentEditor
                  comment={comment ?? { path, line, text: "" }}
                  onWrite={comments.write}
                  onDone={stopEditing}
                />
              ) : (
                comment && <p class="comment">{comment.text}</p>
              )}
            </li>
          );
        })}
      </ol>
    </Scroller>
  );
}

interface CommentEditorProps {
  comment: Comment;
  onWrite(comment: Comment): void;
  onDone(): void;
}

/** Keeps each letter as it is typed, so that choosing another line or file loses nothing. */
function CommentEditor({ comment, onWrite, onDone }: CommentEditorProps): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(comment.text);
  useLayoutEffect(() => field.current?.focus(), []);
  return (
    <div class="comment">
      <textarea
        ref={field}
        rows={2}
        aria-label={`Your comment on ${placeOf(comment)}`}
        placeholder="What should change here?"
        value={text}
        onInput={({ currentTarget: { value } }) => {
          setText(value);
          onWrite({ ...comment, text: value });
        }}
        onKeyDown={(event) => {
          const isDone =
            event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
          if (!isDone) return;
          event.preventDefault();
          onDone();
        }}
      />
      <button type="button" onClick={onDone}>
        Done
      </button>
    </div>
  );
}
