/** A tree, as the text of each file by its name. */
export type Files = Record<string, string>;
/** Null deletes a file. */
export type Change = Record<string, string | null>;

/** Stands for git's hash. */
export const treeOf = (files: Change) => JSON.stringify(Object.entries(files).sort());

export function changeBetween(from: Files, to: Files): Change {
  const differing = Object.keys({ ...from, ...to }).filter((name) => from[name] !== to[name]);
  return Object.fromEntries(differing.map((name) => [name, to[name] ?? null]));
}

export const namesChanged = (from: Files, to: Files) => Object.keys(changeBetween(from, to));

export function withChange(files: Files, change: Change): Files {
  return Object.fromEntries(Object.entries({ ...files, ...change }).filter(([, text]) => text !== null));
}

/** A three-way merge of whole files. Where the two sides conflict, `merged` keeps `ours`. */
export function merge(base: Files, ours: Files, theirs: Files) {
  const change = changeBetween(base, theirs);
  const conflicts = Object.keys(change).filter((name) => ![base[name], theirs[name]].includes(ours[name]));
  for (const name of conflicts) delete change[name];
  return { merged: withChange(ours, change), conflicts };
}
