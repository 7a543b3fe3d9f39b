import type { VNode } from "preact";
import type { Project } from "../../contract/overview.ts";
import { folderName } from "../format.ts";
import { request } from "../hub/requests.ts";
import { type Live, useLive } from "../hub/use-live.ts";
import { useNow } from "./hooks.ts";

/** An OpenCode that opens or closes adds to no journal, so the page asks now and then. */
const ASKED_EVERY_MS = 5000;

export function useProjects(): Live<Project[]> {
  const period = Math.floor(useNow(ASKED_EVERY_MS) / ASKED_EVERY_MS);
  return useLive(
    document.hidden ? "hidden" : String(period),
    () => request<Project[]>("/projects"),
    () => false,
  );
}

interface ProjectSelectProps {
  projects: Project[];
  value: string;
  /** The words for choosing none, if that is allowed. */
  none?: string;
  onChoose(path: string): void;
}

/** Projects go by their folders' names, unless two have the same. */
export function ProjectSelect({ projects, value, none, onChoose }: ProjectSelectProps): VNode {
  const isShared = (name: string): boolean =>
    projects.filter(({ path }) => folderName(path) === name).length > 1;
  return (
    <select
      aria-label="Project"
      value={value}
      onChange={({ currentTarget }) => onChoose(currentTarget.value)}
    >
      {none && <option value="">{none}</option>}
      {projects.map(({ path }) => (
        <option key={path} value={path}>
          {isShared(folderName(path)) ? path : folderName(path)}
        </option>
      ))}
    </select>
  );
}
