import type { VNode } from "preact";
import type { FilePage } from "../../../contract/dashboard.ts";
import type { ChangedFile } from "../../../contract/workspace.ts";
import { Pager } from "../../parts/pager.tsx";
import { moveFocus } from "./arrow-keys.ts";

export const FILES_A_PAGE = 50;

interface FileListProps {
  page: FilePage;
  filter: string;
  offset: number;
  chosen?: string;
  /** The paths that have comments. */
  commented: string[];
  onChoose(path: string): void;
  onPage(page: { filter: string; offset: number }): void;
}

export function FileList({
  page,
  filter,
  offset,
  chosen,
  commented,
  onChoose,
  onPage,
}: FileListProps): VNode {
  return (
    <div class="files">
      <input
        type="search"
        aria-label="Filter the files"
        placeholder="Filter the files"
        value={filter}
        onInput={({ currentTarget }) => onPage({ filter: currentTarget.value, offset: 0 })}
      />
      {page.total === 0 && <p class="none">No path has that.</p>}
      <ul aria-label="Changed files" onKeyDown={(event) => moveFocus(event, "button")?.click()}>
        {page.files.map((file) => {
          const split = file.path.lastIndexOf("/") + 1;
          return (
            <li key={file.index}>
              <button
                type="button"
                title={file.path}
                tabIndex={file.path === chosen ? 0 : -1}
                aria-current={file.path === chosen ? "true" : undefined}
                onClick={() => onChoose(file.path)}
              >
                <span class="name">{file.path.slice(split)}</span>
                <span class="folder">{file.path.slice(0, split)}</span>
                {commented.includes(file.path) && <span class="dot" role="img" aria-label="has comments" />}
                <LineCounts of={file} />
              </button>
            </li>
          );
        })}
      </ul>
      <Pager
        of="files"
        offset={offset}
        size={FILES_A_PAGE}
        total={page.total}
        onTurn={(turned) => onPage({ filter, offset: turned })}
      />
    </div>
  );
}

export function LineCounts({
  of: { added, removed },
}: {
  of: Pick<ChangedFile, "added" | "removed">;
}): VNode {
  return (
    <span class="counts">
      <span data-tone="good">+{added}</span> <span data-tone="bad">−{removed}</span>
    </span>
  );
}
