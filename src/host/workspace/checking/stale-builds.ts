import { posix } from "node:path";
import { foldersAbove } from "../../files.ts";
import type { Git } from "../git/git.ts";
import { blobsBetween } from "../git/history.ts";
import { filesOf } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";

export interface StaleCopy {
  readonly path: string;
  /** The deleted file that it was built from. */
  readonly source: string;
  readonly isTracked: boolean;
}

const buildFolders = ["dist", "build", "out", "lib"];
const sourceFile = /\.([cm]?[jt]sx?|coffee|vue|svelte|py|sh|c|cc|cpp|java|kt)$/;
const formats = /^((esm?|cjs|commonjs|module|src|lib|types)\/)*/;

const stemOf = (path: string): string => path.replace(/(\.d)?\.\w+(\.map)?$/, "");

/** The files in build folders whose source the change deletes. `disk` is git over the directory to look in. */
export async function staleCopies(
  { git, base }: LocalWorkspace,
  tree: string,
  disk: Git,
): Promise<StaleCopy[]> {
  const changes = await blobsBetween(git, base, tree);
  const deleted = [...changes].flatMap(([path, { after }]) => (!after && sourceFile.test(path) ? path : []));
  if (deleted.length === 0) return [];
  const tracked = new Set(await filesOf(git, tree));
  const stems = new Set([...tracked].map(stemOf));

  // For `app/src/a/b.ts`, a copy may be `app/dist/a/b.js`.
  const sources = new Map<string, string>();
  const folders = new Set<string>();
  for (const source of deleted.filter((path) => !stems.has(stemOf(path))))
    for (const above of ["", ...foldersAbove(source).map((folder) => `${folder}/`)])
      for (const folder of buildFolders.map((name) => `${above}${name}/`)) {
        if (source.startsWith(folder)) continue;
        folders.add(folder);
        sources.set(folder + stemOf(source.slice(above.length).replace(formats, "")), source);
      }
  if (folders.size === 0) return [];

  const pathspecs = [...folders].map((folder) => `:(literal)${folder}`);
  const built = await disk.list(["ls-files", "-z", "--cached", "--others", "--", ...pathspecs]);
  return built.flatMap((path) => {
    const folder = foldersAbove(path).findLast((above) => folders.has(`${above}/`)) ?? "";
    const source = sources.get(`${folder}/${stemOf(path.slice(folder.length + 1).replace(formats, ""))}`);
    const isTracked = tracked.has(path);
    // A tracked `lib` or `build` usually holds sources of its own.
    const isOutput = !isTracked || posix.basename(folder) === "dist";
    return source && isOutput && !changes.has(path) ? { path, source, isTracked } : [];
  });
}
